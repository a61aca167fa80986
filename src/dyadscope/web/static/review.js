// Listen and correct, or code blind. Each key saves at once.
import { $, ask, button, fill, h } from "dom";
import { call, complain, save, store, upload, who } from "server";
import { toCard, toRatings } from "cards";
import { askDetails, askRoles, askSpeaker, askStretches, askWords, showHelp } from "dialogs";
import { askDelete, askExport } from "home";
import { makePlayer } from "player";
import { RESPONSES, Transcript } from "transcript";

const COMMANDS = ["DC", "IC", "CMD"], RESPONSE_KEYS = ["y", "x", "o"];
const places = new Map();
const redraw = () => dispatchEvent(new Event("redraw"));

export const review = async (id) => toPage(await call("open", { id: Number(id) }));
export const blind = async (check) => toPage(await call("open_blind", { check: Number(check) }));

function toBanners(talk, edit) {
  const guessed = talk.speakers.some((speaker) => speaker.guessed && speaker.role);
  const give = (roles) => () => edit("roles", { roles: Object.fromEntries(talk.speakers.map((each, i) => [each.name, roles[i] ?? "other"])) });
  const roles = talk.speakers.map((speaker) => speaker.role);
  return [
    talk.problem && !talk.waiting && h("p.banner.problem", {}, `✗ ${talk.problem}`),
    guessed && h("div.banner", {},
      talk.speakers.map((each) => h("p", {}, h("strong", {}, `${each.name || "The speaker"} seems to be the ${each.role}: `), `“${each.sample}”`)),
      h("p.row", {}, button("That's right", give(roles), ".main"), roles.length === 2 && button("Swap them", give(roles.toReversed())), button("Change", () => askRoles(talk, edit)))),
    talk.doubt && h("p.banner.row", {}, `${talk.doubt}.`, button("I have checked who says each line", () => edit("trust"))),
    talk.notices.length > 0 && h("details.small", {}, h("summary", {}, `${talk.notices.length} note(s) on this file`), talk.notices.map((each) => h("p", {}, `${each}.`))),
  ];
}

function toTools(talk, edit, unit) {
  const chooser = h("input", { type: "file", hidden: true, onchange: () => save(() => upload(chooser.files[0], chooser.files[0].name, { attach: talk.id })).then(redraw) });
  return [
    talk.units.length > 0 && button("Who is who", () => askRoles(talk, edit)),
    talk.method === "dpics" && button("Stretches", () => askStretches(talk, unit(), edit)),
    button("Details", () => askDetails(talk)),
    talk.timed && (!talk.media || talk.media === "missing") && [button("Add its recording", () => chooser.click()), chooser],
    talk.units.length > 0 && button("Export", () => askExport(talk.id)),
    button("Delete", () => askDelete(talk.name, { id: talk.id }, "#/")),
    talk.details.family && h("a", { href: `#/family/${encodeURIComponent(talk.details.family)}` }, "Progress"),
  ];
}

function toPage(talk) {
  const isBlind = Boolean(talk.check), page = location.hash;
  if (!talk.units.length || (talk.waiting && !talk.method)) {
    const state = talk.waiting ? "This is being processed. You can work on others meanwhile." : `✗ ${talk.problem}`;
    return { title: "Review", refresh: async () => redraw(), content: h("div", {}, h("h1", {}, talk.name), h("p", {}, state), h("p.row", {}, toTools({ ...talk, units: [] }))) };
  }
  const list = new Transcript(talk, (place) => (choose(place), playLine()));
  const player = makePlayer(talk, (ms) => {
    const place = list.units.findLastIndex((unit) => unit.start != null && unit.start <= ms + 150);
    if (place >= 0 && place !== list.place && !$("dialog").open) choose(place);
  });
  const cards = h("div"), bar = h("div.bar");
  const codesOf = (unit) => talk.schemes[list.roleOf(unit)] ?? [];
  const playLine = () => player.playLine?.(list.unit, list.units[list.place + 1]);
  const jump = (place) => place >= 0 && (choose(place), list.element.focus(), playLine());
  const go = (keys) => jump(list.next((unit) => keys.includes(unit.key)));
  let drawnBar = "", last = null;

  function edit(action, values = {}) {
    return save(async () => {
      const answer = await call("edit", { id: talk.id, revision: talk.revision, action, who: who(), ...values }).catch((error) => {
        if (error.conflict) redraw();
        throw error;
      });
      Object.assign(talk, { revision: answer.revision, cards: answer.cards, canUndo: answer.canUndo });
      if (answer.reload) return redraw();
      list.update(answer.changed, answer.gone);
      drawCards();
      choose(action === "undo" && answer.changed.length ? list.find((answer.changed.find((unit) => unit.key === last) ?? answer.changed[0]).key) : list.place);
      last = values.key;
    });
  }

  function advance() {
    const next = list.units.findIndex((unit, place) => place > list.place && list.roleOf(unit) === list.roleOf(list.unit));
    if (next >= 0) choose(next);
  }

  function give(label) {
    const unit = list.unit;
    if (isBlind) {
      store("code_blind", { check: talk.check, key: unit.key, label }).then(() => list.update([{ ...unit, code: label, person: talk.coder }]));
    } else edit("code", { key: unit.key, label });
    // After a command, the line stays chosen for the question of whether the child obeyed. Agreeing again passes it by.
    if (isBlind || !COMMANDS.includes(label) || unit.response || (unit.person && unit.code === label)) advance();
  }

  function toNext() {
    const first = talk.cards.flatMap((card) => card.check ?? []);
    const tests = isBlind ? [(unit) => !unit.code && codesOf(unit).length] : [(unit) => first.includes(unit.key), (unit) => unit.doubtful];
    const place = tests.map((test) => list.next(test)).find((found) => found >= 0);
    if (place === undefined) $("#saved").textContent = isBlind ? "Every line has a code" : "No doubtful unit is left";
    else jump(place);
  }

  const onUnit = (action, values) => () => edit(action, { key: list.unit.key, ...values });
  const isPlay = talk.method === "dpics", twins = ["t1", "t2", "both"];
  const editing = [
    talk.method !== "personae" && { key: "Enter", shown: "Enter", label: "Agree", run: () => codesOf(list.unit).some(({ code }) => code === list.unit.code) && give(list.unit.code) },
    { key: "e", label: "Edit or split", run: () => askWords(list.unit, edit) },
    { key: "s", label: "Speaker", run: () => askSpeaker(talk, list.unit, edit) },
    { key: "m", label: "Merge with next", run: onUnit("merge") },
    isPlay && { key: "w", label: "Warning", run: onUnit("mark", { mark: "warning" }) },
    isPlay && { key: "t", label: "Time-out starts", run: onUnit("mark", { mark: "time-out" }) },
    isPlay && { key: "r", label: "Time-out ends", run: onUnit("mark", { mark: "resume" }) },
    talk.children.length > 1 && { key: "a", label: "About whom", run: () => onUnit("about", { twin: twins[(twins.indexOf(list.unit.about) + 1) % 3] })() },
    { key: "u", label: "Undo", run: () => edit("undo") },
  ];
  const actions = [
    Object.keys(talk.schemes).length > 0 && { key: "n", label: isBlind ? "Next uncoded" : "Next doubtful", run: toNext },
    player.playLine && { key: " ", shown: "Space", label: "Play line", run: playLine },
    player.toggle && { key: "p", label: "Play on", run: () => player.toggle(list.unit) },
    ...(isBlind ? [] : editing),
    { key: "?", label: "Rules", run: () => showHelp(codesOf(list.unit).length ? codesOf(list.unit) : Object.values(talk.schemes)[0] ?? [], actions, list.unit.code) },
  ].filter(Boolean);

  // The keys whose meaning depends on the chosen line.
  function toChoices() {
    const unit = list.unit, respond = (label) => () => (onUnit("respond", { label })(), advance());
    const codes = codesOf(unit).map(({ key, code, name }) => ({ key, label: code, title: name, run: () => give(code) }));
    return [codes, (unit.asks ?? []).map((label, i) => ({ key: RESPONSE_KEYS[i], label: RESPONSES[label], run: respond(label) }))];
  }

  function press(key) {
    const chosen = [...toChoices().flat(), ...actions].find((each) => each.key === key);
    chosen?.run();
    return chosen;
  }

  const toButton = ({ key, shown, label, title }) =>
    h("button", { type: "button", title, onclick: () => (list.element.focus(), press(key)) }, h("kbd", {}, shown ?? key.toUpperCase()), ` ${label}`);

  function choose(place) {
    list.choose(place);
    places.set(page, list.unit.key);
    player.choose?.(list.unit);
    const [codes, responses] = toChoices(), wanted = JSON.stringify([codes, responses, list.unit.why]);
    if (wanted === drawnBar) return;
    drawnBar = wanted;
    const question = list.unit.asks?.[0] === "CO" ? "Did the child obey?" : "Did the child answer?";
    fill(bar, h("p.row", {}, codes.map(toButton)),
      isPlay && !isBlind && h("p.row", {}, responses.length > 0 && [h("strong", {}, question), responses.map(toButton), h("span.small", {}, list.unit.why)]));
  }

  function drawCards() {
    fill(cards, talk.cards.map((card) => toCard(card, go, (key) => list.units[list.find(key)])));
  }

  function onKey(event) {
    const typing = event.target.matches("input, textarea, select, audio, video") || $("dialog").open;
    const clicks = event.target.matches("button, a, summary") && ["Enter", " "].includes(event.key);
    if (typing || clicks || event.altKey) return;
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity }[event.key];
    const key = event.ctrlKey || event.metaKey ? event.key === "z" && "u" : event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (steps && !event.target.closest("aside")) choose(list.place + steps);
    else if (!press(key)) return;
    event.preventDefault();
  }

  const finish = () => ask("Finish blind coding?", h("p", {}, "You can't change it afterwards. Lines with no code are left out of the agreement."), "Finish",
    () => store("finish_blind", { check: talk.check }).then(() => (location.hash = "#/reliability")));
  drawCards();
  return {
    title: "Review",
    content: [
      h("div.work", {},
        h("div.row", {}, h("h1", {}, talk.name), isBlind ? [h("span", {}, `Blind coding by ${talk.coder}`), button("Finish", finish, ".main")] : toTools(talk, edit, () => list.unit)),
        !isBlind && toBanners(talk, edit), list.element, bar, h("p.row.keys", {}, actions.map(toButton))),
      h("aside", { tabindex: 0, "aria-label": "Player and results" }, player.element, cards, toRatings(talk)),
    ],
    shown() {
      choose(list.units.findLastIndex((unit) => unit.key <= (places.get(page) ?? -1)));
      if (!$("dialog").open) list.element.focus();
      addEventListener("keydown", onKey);
    },
    async refresh() {
      if (isBlind || $("#saved").textContent === "Saving…") return;
      const latest = await call("look", { id: talk.id });
      if (latest.revision > talk.revision || latest.problem !== talk.problem) redraw();
      else if (latest.cards) ((talk.cards = latest.cards), drawCards());
    },
    leave: () => (player.stop?.(), removeEventListener("keydown", onKey)),
  };
}
