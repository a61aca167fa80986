// The list of units. Only the rows that change are drawn again.
import { clock, fill, h } from "dom";

export const RESPONSES = { CO: "obeyed", NC: "did not obey", NOC: "no chance", AN: "answered", NA: "no answer", NOA: "no chance to answer" };
const MARKS = { warning: "warning", "time-out": "time-out starts", resume: "time-out ends" };

// The browser skips each block that is out of sight. Deciding that row by row is slow in a long conversation.
const BLOCK = 12;
const toBlocks = (rows) => Array.from({ length: Math.ceil(rows.length / BLOCK) }, (_, i) => h("div.block", { role: "none" }, rows.slice(i * BLOCK, (i + 1) * BLOCK)));

function toState(unit) {
  if (unit.person) return `✓ ${unit.person}`;
  if (unit.doubtful) return `? or ${unit.runnerUp}`;
  return unit.confidence == null ? "" : `${Math.min(Math.floor(100 * unit.confidence), 99)}%`;
}

export class Transcript {
  constructor(talk, clicked) {
    this.talk = talk;
    this.units = talk.units;
    this.rows = new Map(this.units.map((unit) => [unit.key, this.toRow(unit)]));
    this.element = h("div.transcript", { role: "listbox", tabindex: 0, "aria-label": "Transcript" }, toBlocks([...this.rows.values()]));
    this.element.addEventListener("click", (event) => {
      const row = event.target.closest("[role=option]");
      if (row) clicked(this.find(Number(row.dataset.key)));
    });
    this.place = 0;
  }

  get unit() {
    return this.units[this.place];
  }

  find(key) {
    return this.units.findIndex((unit) => unit.key === key);
  }

  roleOf(unit) {
    return this.talk.speakers.find((speaker) => speaker.name === unit.speaker)?.role;
  }

  toRow(unit, row = h("div", { role: "option", id: `unit-${unit.key}`, "data-key": unit.key })) {
    const child = this.talk.children.length > 1 && (this.talk.children[unit.about[1] - 1] ?? "both");
    const response = unit.asks?.length && (RESPONSES[unit.response] ?? (unit.asks[0] === "CO" && "obeyed?"));
    const tags = [child, ...(unit.marks ?? []).map((mark) => MARKS[mark]), response].filter(Boolean);
    row.className = `unit ${this.roleOf(unit)}${unit.doubtful ? " doubtful" : ""}`;
    return fill(row,
      h("span.small", {}, unit.start == null ? unit.line : clock(unit.start)),
      h("span.speaker", {}, unit.speaker),
      h("span.words", {}, unit.text, tags.map((tag) => h("span.tag", {}, tag))),
      h("span.code", {}, unit.code),
      h("span.small", {}, toState(unit)));
  }

  choose(place) {
    this.element.querySelector("[aria-selected=true]")?.removeAttribute("aria-selected");
    this.place = Math.max(Math.min(place, this.units.length - 1), 0);
    const row = this.rows.get(this.unit.key);
    row.setAttribute("aria-selected", "true");
    this.element.setAttribute("aria-activedescendant", row.id);
    row.scrollIntoView({ block: "nearest" });
  }

  // The next unit that passes a test, going round to the start; -1 if there is none.
  next(test) {
    const later = this.units.findIndex((unit, place) => place > this.place && test(unit));
    return later < 0 ? this.units.findIndex(test) : later;
  }

  update(changed, gone = []) {
    const chosen = this.unit.key;
    for (const key of gone) {
      this.units.splice(this.find(key), 1);
      this.rows.get(key).remove();
      this.rows.delete(key);
    }
    for (const unit of changed) {
      const known = this.rows.get(unit.key), later = this.units.findIndex((other) => other.key >= unit.key);
      const row = this.toRow(unit, known);
      if (!known && later < 0) this.element.lastChild.append(row);
      else if (!known) this.rows.get(this.units[later].key).before(row);
      this.units.splice(later < 0 ? this.units.length : later, known ? 1 : 0, unit);
      this.rows.set(unit.key, row);
    }
    this.place = Math.max(this.units.findLastIndex((unit) => unit.key <= chosen), 0);
  }
}
