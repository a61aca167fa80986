// The results beside the transcript: goals, counts, ratings and their evidence.
import { button, field, h, table } from "dom";
import { store, who } from "server";

const SIGNS = { met: "✓", "not met": "✗", uncertain: "?", "not scored": "–" };
const SHOWN = 5;
const opened = new Set();

// `go` chooses the next of some units, and `find` gives one by its key.
export function toCard(card, go, find) {
  const toTable = ({ title, header, rows, folded }) => {
    const cells = rows.map((row) => (Array.isArray(row.at(-1)) ? [button(row[0], () => go(row.at(-1)), ".link"), ...row.slice(1, -1)] : row));
    const ontoggle = (event) => opened[event.target.open ? "add" : "delete"](title);
    return folded ? h("details", { open: opened.has(title), ontoggle }, h("summary", {}, title), table(header, cells)) : table(header, cells);
  };
  const check = card.check ?? [];
  return h("section.card", {},
    h("h2", {}, card.title),
    h("p.small", {}, card.note),
    card.status && h(`div.verdict.${card.status.replace(" ", "-")}`, {},
      h("p", {}, h("strong", {}, `${SIGNS[card.status]} ${card.headline}. `), card.text),
      check.length > 0 && [
        h("p", {}, "Check these first:"),
        h("ul", {}, check.slice(0, SHOWN).map((key) => h("li", {}, button(find(key).text, () => go([key]), ".link")))),
        check.length > SHOWN && h("p.small", {}, `and ${check.length - SHOWN} more. N goes to each in turn.`),
      ]),
    card.tables.map(toTable));
}

export function toRatings(talk) {
  if (!talk.ratingNames.length) return null;
  const rater = talk.coder ?? (who() || "person"), scale = talk.method === "emotion" ? ", 0 to 5" : "";
  const toField = (child, name) => {
    const given = talk.ratings.filter((each) => each[1] === child && each[2] === name);
    const onchange = ({ target }) => store("rate", { id: talk.id, child, name, value: target.value === "" ? null : Number(target.value), who: who(), check: talk.check });
    const others = given.filter(([person]) => person !== rater).map(([person, , , value]) => `${person}: ${value}`);
    const input = h("input", { type: "number", step: "any", min: 0, max: scale && 5, value: given.find(([person]) => person === rater)?.[3], onchange });
    return field([child && `${child}: `, name, scale], [input, h("span.small", {}, others.join(", "))]);
  };
  const children = talk.children.length ? talk.children : [""];
  return h("section.card", {}, h("h2", {}, "Your ratings"), children.map((child) => h("p.row", {}, talk.ratingNames.map((name) => toField(child, name)))));
}
