// Talks to dyadscope, and says on screen whether each change was saved.
import { $, button, fill, h } from "dom";

const KEY = new URLSearchParams(location.search).get("key");
const GONE = "dyadscope is not answering. Start it again, and open its new link.";
let waiting = 0, refused = false, queue = Promise.resolve();

export const address = (path, query = {}) => `${path}?${new URLSearchParams({ key: KEY, ...query })}`;
export const who = () => $("#who").value.trim();

export function complain(text) {
  fill($("#problem"), text && [h("span", {}, text), button("Dismiss", () => complain(""))]);
}

async function send(url, options) {
  const response = await fetch(url, options).catch(() => null);
  if (response?.ok) return response;
  const answer = await response?.json().catch(() => null);
  throw Object.assign(new Error(answer?.problem ?? GONE), { conflict: response?.status === 409, refused: response?.status === 400 });
}

export async function call(name, values = {}) {
  return (await send(address(`/api/${name}`), { method: "POST", body: JSON.stringify(values) })).json();
}

// Runs changes in the order that they were made. "Saved" appears only once the study has all of them.
export function save(change) {
  waiting += 1;
  $("#saved").textContent = "Saving…";
  const done = queue.then(change).then(
    (result) => {
      // A change that made no sense needs no more notice. One that was lost does, until it is dismissed.
      if (refused) complain("");
      refused = false;
      if (!--waiting) $("#saved").textContent = "✓ Saved";
      return result;
    },
    (error) => {
      waiting -= 1;
      refused = error.refused && !$("#problem").textContent;
      $("#saved").textContent = "✗ Not saved";
      if (!$("dialog").open) complain(`Not saved. ${error.message}`);
      throw Object.assign(error, { shown: true });
    });
  queue = done.catch(() => {});
  return done;
}

export const store = (name, values) => save(() => call(name, values));

export function upload(file, name, query, tell) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("POST", address("/upload", { name, ...query }));
    request.upload.onprogress = (event) => tell?.(event.loaded / event.total);
    request.onloadend = () => {
      waiting -= 1;
      if (request.status === 200) resolve(request.response);
      else reject(new Error(request.response?.problem ?? GONE));
    };
    waiting += 1;
    request.send(file);
  });
}

export function offer(blob, name) {
  h("a", { href: URL.createObjectURL(blob), download: name }).click();
}

export async function download(kind, query) {
  const response = await send(address(`/export/${kind}`, query));
  offer(await response.blob(), decodeURIComponent(response.headers.get("content-disposition").split("''")[1]));
}

addEventListener("beforeunload", (event) => waiting && event.preventDefault());
addEventListener("unhandledrejection", (event) => event.reason.shown || complain(event.reason.message));
