// Builds elements. Strings only ever become text nodes, so a transcript can't become markup.

const SVG = new Set(["svg", "line", "polyline", "circle", "text"]);

export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = SVG.has(name) ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(9).filter((child) => child || child === 0));
  return element;
}

export const $ = (selector) => document.querySelector(selector);
export const button = (label, onclick, kind = "") => h(`button${kind}`, { type: "button", onclick }, label);
export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const today = () => new Date().toLocaleDateString("sv");

export function select(options, chosen, attributes = {}) {
  return h("select", attributes, Object.entries(options).map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

export function table(header, rows) {
  return h("table", {},
    h("thead", {}, h("tr", {}, header.map((cell) => h("th", { scope: "col" }, cell)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, row.map((cell) => h("td", {}, cell))))));
}

export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)));
  };
  return h("form", { onsubmit, autocomplete: "off" }, children);
}

export function clock(ms) {
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

// Shows a dialog. With `submit`, it stays open until that has succeeded, so nothing typed is lost.
export function ask(title, content, action, submit, leave = action ? "Cancel" : "Close") {
  const dialog = $("dialog"), problem = h("p.problem", { role: "alert" });
  const send = async (values) => {
    try {
      await submit(values);
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    }
  };
  const buttons = h("p.row", {}, action && h("button.main", {}, action), button(leave, () => dialog.close()));
  fill(dialog, form(send, h("h2", {}, title), content, problem, buttons)).setAttribute("aria-label", title);
  if (!dialog.open) dialog.showModal();
}
