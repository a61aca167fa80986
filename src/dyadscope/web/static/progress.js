// Families: their skills across visits, tallies made live, and the handout for a parent.
import { $, ask, button, clock, field, fill, form, h, table, today } from "dom";
import { call, save, who } from "server";
import { toChart } from "chart";
import { askDelete } from "home";

const TALLIED = { LP: "Labeled praise", RF: "Reflection", BD: "Behavior description", UP: "Unlabeled praise", TA: "Neutral talk", QU: "Question", CMD: "Command", NTA: "Negative talk" };
const SKILLS = { LP: "Say exactly what you liked.", RF: "Say your child's words back.", BD: "Say what your child is doing." };
const link = (page, ...names) => `#/${page}/${names.map(encodeURIComponent).join("/")}`;

// Only what is about five minutes long is set against the goals, and only a visit with a date has a place among others.
function findComparable(visits, caregiver) {
  const own = visits.filter((visit) => visit.caregiver === caregiver && visit.LP != null && visit.minutes >= 4);
  return own.some((visit) => visit.date) ? own.filter((visit) => visit.date) : own;
}

function toRate(visit, ...codes) {
  const count = codes.reduce((sum, code) => sum + (visit[code] ?? 0), 0);
  return Math.abs(visit.minutes - 5) > 0.17 ? Math.round((50 * count) / visit.minutes) / 10 : count;
}

function toChainCharts(visits) {
  const share = (part, whole) => toPoints(visits, (visit) => (visit[whole] ? Math.round((100 * visit[part]) / visit[whole]) : null));
  return h("div.charts", {}, toChart("Effective commands, %", share("effective", "commands"), 75), toChart("Follow-through, %", share("followed", "effective"), 75));
}

function toPoints(visits, read) {
  const label = (date) => (/^\d{4}-\d\d-\d\d$/.test(date) ? new Date(`${date}T12:00`).toLocaleDateString([], { day: "numeric", month: "short" }) : date);
  return visits.map((visit, i) => ({ label: label(visit.date) || `#${i + 1}`, value: read(visit) })).filter(({ value }) => value != null);
}

function toSkillCharts(visits, goals) {
  return h("div.charts", {},
    Object.keys(SKILLS).map((code) => toChart(TALLIED[code], toPoints(visits, (visit) => toRate(visit, code)), goals[code.toLowerCase()])),
    toChart("Questions, commands, negative talk", toPoints(visits, (visit) => toRate(visit, "QU", "CMD", "NTA")), goals.avoid, true));
}

function askVisit(name, visit, caregivers) {
  const entry = visit.entry ?? crypto.randomUUID(), inputs = {}, time = h("span.timer", { role: "timer" });
  let saves = visit.saves ?? 0, ticking = null;
  const read = () => Object.fromEntries(Object.entries(inputs).filter(([, each]) => each.value !== "").map(([key, each]) => [key, each.type === "number" ? Number(each.value) : each.value]));
  const keep = (values = read()) => save(() => call("save_visit", { family: name, entry, values, saves, who: who() }).then(() => (saves += 1)));
  const keepNow = () => keep().catch((error) => ($("dialog .problem").textContent = `Not saved. ${error.message}`));
  const input = (key, attributes) => (inputs[key] = h("input", { type: "number", min: 0, value: visit[key], ...attributes }));
  const count = (code) => {
    Object.keys(TALLIED).forEach((each) => (inputs[each].value ||= 0));
    inputs[code].stepUp();
    keepNow();
  };
  const start = () => {
    const end = Date.now() + 300_000;
    clearInterval(ticking);
    ticking = setInterval(() => (time.textContent = Date.now() < end ? clock(end - Date.now()) : "Time is up"), 200);
  };
  const tallies = Object.entries(TALLIED).map(([code, label], i) =>
    h("p.row", {}, input(code, { "aria-label": label }), button([h("kbd", {}, i + 1), ` ${label}`], () => count(code))));
  const onkeydown = (event) => !event.target.matches("input") && Object.keys(TALLIED)[event.key - 1] && count(Object.keys(TALLIED)[event.key - 1]);
  ask("A visit", h("div", { onkeydown },
    h("p.row", {}, field("Date", input("date", { type: "date", required: true, value: visit.date ?? today() })),
      field("Caregiver", input("caregiver", { type: "text", value: visit.caregiver ?? caregivers[0] })),
      field("ECBI Intensity", input("ecbi", { min: 36, max: 252 })), field("Homework days", input("homework", { max: 7 }))),
    h("h3", {}, "Tally live, or type a tally from paper"),
    h("p.row", {}, button("Start five minutes", start), time, field("Minutes", input("minutes", { step: "any", value: visit.minutes ?? 5 }))),
    h("div.grid", {}, tallies),
    h("p.row", {}, h("span.small", {}, "Each tap is saved at once."), button("Remove this visit", () => keep({}).then(() => $("dialog").close())))),
  "Save", () => keep(), "Close");
  $("dialog").addEventListener("close", () => (clearInterval(ticking), dispatchEvent(new Event("redraw"))), { once: true });
}

const toDisorder = (why) => why && h("p.banner", {}, `The visits can't be put in order, so they are not charted: ${why} Change that under each conversation's Details.`);
const findCaregivers = (visits) => [...new Set(visits.filter((visit) => visit.LP != null || visit.id).map((visit) => visit.caregiver))];

export async function families() {
  const names = (await call("list_conversations")).families;
  const open = ({ name }) => (location.hash = link("family", name.trim()));
  return {
    title: "Families",
    content: [
      h("h1", {}, "Families"),
      h("p", {}, "A conversation joins a family under its Details. A family can also have only tallies made live."),
      h("ul.grid", {}, names.map((name) => h("li", {}, h("a", { href: link("family", name) }, name)))),
      form(open, h("p.row", {}, field("New family's name or number", h("input", { name: "name", required: true })), h("button", {}, "Start"))),
    ],
  };
}

export async function family(name) {
  const { visits, goals, disorder } = await call("follow", { family: name }), caregivers = findCaregivers(visits);
  const toRow = (visit) => [
    visit.date, visit.caregiver,
    visit.id ? h("a", { href: `#/review/${visit.id}` }, visit.conversation) : button("Entered by hand", () => askVisit(name, visit, caregivers), ".link"),
    visit.LP == null && !visit.id ? "" : visit.minutes ? Math.round(10 * visit.minutes) / 10 : "unknown",
    ...["LP", "RF", "BD", "QU", "CMD", "NTA"].map((key) => visit[key]),
    visit.commands != null && `${visit.commands} / ${visit.effective} / ${visit.followed}`, visit.goals, visit.ecbi, visit.homework,
  ];
  const others = [["ECBI Intensity", "ecbi", goals.ecbi], ["Homework days", "homework"]].filter(([, key]) => visits.some((visit) => visit[key] != null));
  return {
    title: "Progress",
    content: [
      h("div.row", {}, h("h1", {}, /^fam/i.test(name) ? name : `Family ${name}`), button("Add a visit or tally live", () => askVisit(name, {}, caregivers), ".main"),
        visits.length > 0 && button("Delete this family", () => askDelete(`the family ${name}`, { family: name }, "#/families"))),
      toDisorder(disorder),
      !disorder && caregivers.map((caregiver) => {
        const own = findComparable(visits, caregiver), led = visits.filter((visit) => visit.caregiver === caregiver && visit.commands);
        return [
          h("div.row", {}, h("h2", {}, caregiver || "Caregiver"), own.length > 0 && h("a", { href: link("handout", name, caregiver) }, "Handout to print")),
          own.length > 0 && toSkillCharts(own, goals),
          led.length > 0 && toChainCharts(led),
        ];
      }),
      h("div.charts", {}, others.map(([title, key, goal]) => toChart(title, toPoints(visits, (visit) => visit[key]), goal, true))),
      visits.length ? [
        h("p.small", {}, "Skills are charted per five minutes, for dated child-led play of four minutes or more. The table has every visit, as counts."),
        table(["Visit", "Caregiver", "Source", "Minutes", "LP", "RF", "BD", "QU", "CMD", "NTA", "Commands / effective / followed", "Goals", "ECBI", "Homework"], visits.map(toRow)),
      ] : [h("p", {}, "No play has been coded or tallied yet."), button("Delete this family", () => askDelete(`the family ${name}`, { family: name }, "#/families"))],
    ],
  };
}

export async function handout(name, caregiver) {
  const { visits, goals, examples, disorder } = await call("follow", { family: name });
  const own = findComparable(visits, caregiver);
  const reached = (code) => toRate(own.at(-1), code) / (goals[code.toLowerCase()] || 1);
  const next = Object.keys(SKILLS).sort((one, two) => reached(one) - reached(two))[0];
  const toSkill = ([code, advice]) => h("section", {}, h("h3", {}, TALLIED[code]), h("p.small", {}, advice),
    h("ul", {}, (examples[caregiver]?.[code] ?? []).map((text) => h("li", {}, `“${text}”`))));
  return {
    title: "Handout",
    content: [
      h("p.row.screen", {}, button("Print", () => print(), ".main"), h("a", { href: link("family", name) }, "Back"), h("span.small", {}, "Read the examples before you hand this over.")),
      toDisorder(disorder),
      h("h1", {}, "Your special play time"),
      h("p", {}, `${caregiver}${own.at(-1).date ? `, ${toPoints(own.slice(-1), () => 0)[0].label}` : ""}. The charts show how often you used each skill in five minutes.`),
      toSkillCharts(own, goals),
      h("h2", {}, "In your own words"),
      h("div.skills", {}, Object.entries(SKILLS).map(toSkill)),
      h("h2", {}, "This week"),
      h("p", {}, "Five minutes of special play each day. ", reached(next) < 1 ? `Try for more ${TALLIED[next].toLowerCase()}. ${SKILLS[next]}` : "Keep up all three skills."),
      h("p.days", {}, ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"].map((day) => h("span", {}, `☐ ${day}`))),
    ],
  };
}
