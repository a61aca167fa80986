// The review page's dialogs. `edit` saves one change to the conversation.
import { $, ask, button, clock, field, fill, h, select, table } from "dom";
import { store } from "server";

const ROLES = { parent: "parent", child: "child", therapist: "therapist", client: "client", interviewer: "interviewer", other: "someone else" };
const SITUATIONS = { clp: "Child-led play (CDI)", plp: "Parent-led play (PDI)", cu: "Clean-up" };
const METHODS = { "": "By the speakers' roles", dpics: "Play (DPICS)", emotion: "Speech sample", personae: "Therapy" };
const DETAILS = { family: "Family", caregiver: "Caregiver", visit: "Visit date or number", minutes: "Minutes, if it has no times", child: "Child, or twins with the elder first", therapist: "Therapist", client: "Client" };
const INTAKE = [["clp", 5], ["plp", 15], ["cu", 20]];

export function askWords(unit, edit) {
  const box = h("textarea", { name: "text", rows: 3, spellcheck: "false" }, unit.text);
  let splitting = false;
  const submit = (split) => ((splitting = split), box.form.requestSubmit());
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    submit(event.shiftKey);
  };
  const hint = h("p.row", {}, button("Split at the cursor (Shift+Enter)", () => submit(true)), h("span.small", {}, "Enter saves. No words remove the line."));
  ask("Edit the words", [field(`${unit.speaker} says`, box), hint], "Save", ({ text }) => {
    const at = [...text.slice(0, box.selectionStart)].length, split = splitting;
    splitting = false;
    return split ? edit("split", { key: unit.key, text, at }) : edit("words", { key: unit.key, text });
  });
  box.setSelectionRange(unit.text.length, unit.text.length);
}

export function askSpeaker(talk, unit, edit) {
  const names = talk.speakers.map((speaker) => speaker.name).filter(Boolean), other = names.find((name) => name !== unit.speaker);
  const known = h("select", { name: "known" }, names.map((value) => h("option", { value, selected: value === other }, value)));
  ask("Who says this?", [field("Speaker", known), h("p", {}, unit.text), field("Or someone new, who is not coded", h("input", { name: "added" }))],
    "Save", ({ known, added }) => edit("speaker", { key: unit.key, name: added.trim() || known }));
}

export function askRoles(talk, edit) {
  const rows = talk.speakers.map((each, i) => [each.name || "(no name)", select(ROLES, each.role, { name: i, "aria-label": `Role of ${each.name}` }), each.sample]);
  ask("Who is who", table(["Speaker", "Role", "Says"], rows), "Save",
    (values) => edit("roles", { roles: Object.fromEntries(talk.speakers.map((each, i) => [each.name, values[i]])) }));
}

export function askStretches(talk, unit, edit) {
  const list = h("div"), hint = talk.timed ? "time" : "line";
  const toRow = ({ situation = "clp", start = "", end = "", minutes }) => {
    const row = h("p.row", {},
      field("Situation", select(SITUATIONS, situation)),
      [[`From ${hint}`, start], [`To ${hint}`, end], ["Minutes", minutes]].map(([label, value]) => field(label, h("input", { value, size: 6 }))),
      button("Remove", () => row.remove()));
    return row;
  };
  const from = (situation, minute) => ({ situation, start: clock(Math.floor(unit.start / 1000) * 1000 + 60_000 * minute), minutes: 5 });
  fill(list, talk.stretches.map(toRow));
  const advice = talk.timed ? "Give a start, and an end or its minutes." : "This transcript has no times, so give each stretch's minutes. With no lines, it is the whole.";
  const buttons = h("p.row", {},
    button("Add a stretch", () => list.append(toRow({}))),
    unit.start != null && [
      button("Five minutes from the chosen line", () => fill(list, toRow(from("clp", 0)))),
      button("An intake from the chosen line", () => fill(list, INTAKE.map((each) => toRow(from(...each))))),
    ]);
  ask("Stretches to score", [h("p", {}, `${advice} Warm-ups lie outside the stretches, and are not counted.`), list, buttons], "Save", () => {
    const rows = [...list.children].map((row) => [...row.querySelectorAll("select, input")].map((each) => each.value));
    return edit("stretches", { stretches: rows.map(([situation, start, end, minutes]) => ({ situation, start, end, minutes })) });
  });
}

export function askDetails(talk) {
  const labels = { ...Object.fromEntries(Object.keys(talk.details).map((name) => [name, name])), ...DETAILS };
  delete labels.method;
  const fields = Object.entries(labels).map(([name, label]) => field(label, h("input", { name, value: talk.details[name] })));
  ask("Details", h("div.grid", {}, fields, field("Kind", select(METHODS, talk.details.method, { name: "method" }))), "Save", async (values) => {
    for (const [name, value] of Object.entries(values)) {
      const was = talk.details[name] ?? "";
      if (value !== was) talk.details = await store("set_detail", { id: talk.id, name, value, was });
    }
    dispatchEvent(new Event("redraw"));
  });
}

export function showHelp(codes, actions, current) {
  const rules = codes.map(({ key, code, name, rule }) => [h("kbd", {}, key), h(code === current ? "mark" : "span", {}, `${code === current ? "▸ " : ""}${code}: ${name}`), rule]);
  const keys = actions.map(({ key, shown, label }) => h("span", {}, h("kbd", {}, shown ?? key.toUpperCase()), ` ${label}`));
  ask("Rules and keys", [rules.length > 0 && table(["Key", "Code", "Rule"], rules), h("div.grid", {}, keys)]);
  $("dialog").scrollTop = 0;
}
