// The list of conversations, and the ways to add one.
import { ask, button, field, fill, h, select, table, today } from "dom";
import { call, complain, download, store, upload } from "server";
import { record } from "recorder";

const METHODS = { dpics: "Play", emotion: "Speech sample", personae: "Therapy" };
const FORMATS = {
  xlsx: "Excel workbook", csv: "CSV", tsv: "TSV", json: "JSON", html: "Report to print", summary: "Summary for SPSS or REDCap",
  elan: "ELAN", chat: "CHAT", textgrid: "Praat TextGrid", vtt: "WebVTT", srt: "SRT", text: "Text", audacity: "Audacity labels",
  boris: "BORIS", datavyu: "Datavyu",
};
const TABLES = {
  visits: "Table: each family's progress", emotion: "Table: expressed emotion", personae: "Table: personae", ratings: "Table: people's ratings",
  details: "Table: details", history: "Table: every code ever given",
};
const MOST_ROWS = 200;

export function askExport(id) {
  const formats = select(id ? FORMATS : { xlsx: FORMATS.xlsx, ...TABLES, ...FORMATS }, "xlsx", { name: "kind" });
  ask(id ? "Export this conversation" : "Export the study", field("Format", formats), "Download", ({ kind }) => download(kind, id && { id }));
}

export function askDelete(what, values, then) {
  const warning = h("p", {}, "Its words, codes, history and uploaded recordings go for good. This can't be undone.");
  ask(`Delete ${what}?`, warning, "Delete for good", async () => {
    const lines = await store("delete", values);
    location.hash = then;
    setTimeout(() => ask("Deleted", lines.map((line) => h("p", {}, line))));
  });
}

function toState(row) {
  if (row.waiting) return "Waiting to be processed";
  if (row.problem) return h("span.problem", {}, `✗ ${row.problem}`);
  const goals = row.goals.filter((each) => each !== "not scored").map((each) => (each === "uncertain" ? "too close to call" : `goals ${each}`));
  return [...goals, row.doubtful && `${row.doubtful} doubtful`, row.checked && `${row.checked} checked`].filter(Boolean).join(", ") || "Ready";
}

function toRow(row) {
  const family = row.details.family, visit = row.details.visit ?? row.details["visit date"] ?? row.details.date;
  const link = family && h("a", { href: `#/family/${encodeURIComponent(family)}` }, family);
  return [h("a", { href: `#/review/${row.id}` }, row.name), link, visit, METHODS[row.method], toState(row)];
}

export async function home() {
  let study = await call("list_conversations"), most = MOST_ROWS;
  const list = h("div"), sending = h("span", { role: "status" });
  const family = h("input", { list: "families", size: 14 }), visit = h("input", { type: "date" });
  const search = h("input", { type: "search", oninput: draw });
  const details = () => ({ family: family.value, visit: visit.value });

  function draw() {
    const wanted = search.value.toLowerCase(), focused = list.contains(document.activeElement) && document.activeElement.hash;
    const rows = study.conversations.filter((row) => `${row.name} ${Object.values(row.details)}`.toLowerCase().includes(wanted));
    const example = async () => (location.hash = `#/review/${(await store("add_example"))[0]}`);
    fill(list,
      study.conversations.length ? table(["Conversation", "Family", "Visit", "Kind", "State"], rows.slice(0, most).map(toRow))
        : h("p.row", {}, "This study is empty.", button("Try the example", example, ".main")),
      h("p.row", {},
        rows.length > most && button(`Show all ${rows.length}`, () => ((most = Infinity), draw())),
        rows.some((row) => row.problem) && button("Try the failed ones again", () => call("retry"))));
    if (focused) [...list.querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
  }

  async function refresh() {
    study = await call("list_conversations");
    draw();
  }

  async function add(files) {
    const problems = [], query = details();
    for (const file of files) {
      const tell = (share) => (sending.textContent = `Adding ${file.name}: ${Math.round(100 * share)}%`);
      await upload(file, file.name, query, tell).catch((error) => problems.push(error.message));
      await refresh();
    }
    sending.textContent = `${files.length - problems.length} of ${files.length} added.`;
    complain(problems.length ? `Not added. ${problems.join(" ")}` : "");
  }

  const addNew = (blob, name) => upload(blob, name, { ...details(), visit: visit.value || today() }).then(refresh);
  const words = () => h("textarea", { name: "text", rows: 12, required: true, spellcheck: "false", placeholder: "Child: I made a tower.\nMom: You made a tower!" });
  const paste = () => ask("Paste a transcript",
    [field("Name", h("input", { name: "name", required: true, value: `Pasted ${today()}` })), field("A turn on each line, after the speaker's name", words())],
    "Add", ({ name, text }) => addNew(new Blob([text]), `${name.replaceAll(/[\\/:]/g, "-")}.txt`));
  const chooser = h("input", { type: "file", multiple: true, hidden: true, onchange: () => add([...chooser.files]).finally(() => (chooser.value = "")) });
  const drop = (event) => {
    event.preventDefault();
    if (event.type === "drop") add([...event.dataTransfer.files]);
  };
  draw();
  return {
    title: "Conversations",
    refresh,
    shown: () => ["dragover", "drop"].forEach((name) => addEventListener(name, drop)),
    leave: () => ["dragover", "drop"].forEach((name) => removeEventListener(name, drop)),
    content: [
      h("h1", {}, study.study),
      h("section.drop", { "aria-label": "Add conversations" },
        h("p", {}, h("strong", {}, "Drop recordings or transcripts here."), " Nothing leaves this computer."),
        h("p.row", {}, field("Family (optional)", family), field("Visit date (optional)", visit),
          button("Choose files", () => chooser.click(), ".main"), button("Paste text", paste), button("Record", () => record(addNew)), chooser, sending),
        h("datalist", { id: "families" }, study.families.map((value) => h("option", { value })))),
      h("p.row", {}, field("Find", search), button("Export", () => askExport())),
      list,
    ],
  };
}
