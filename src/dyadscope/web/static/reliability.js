// A second coder's blind subset, the agreement, and settling each difference.
import { button, field, form, h, table } from "dom";
import { call, store, who } from "server";

const redraw = () => dispatchEvent(new Event("redraw"));

export async function reliability() {
  const checks = await call("list_checks"), coders = [...new Set(checks.map((check) => check.coder))];
  const draw = ({ coder, percent }) => store("draw", { coder, percent: Number(percent) }).then(redraw);
  const toCoder = (coder) => {
    const own = checks.filter((check) => check.coder === coder);
    const rows = own.map((check) => [check.name, check.finished ? "✓ Finished" : h("a", { href: `#/blind/${check.id}` }, check.method === "dpics" ? "Code it blind" : "Rate it blind")]);
    return [
      h("div.row", {}, h("h2", {}, coder), own.some((check) => check.finished) && h("a", { href: `#/agreement/${encodeURIComponent(coder)}` }, "See the agreement")),
      table(["Conversation", "State"], rows),
    ];
  };
  return {
    title: "Reliability",
    content: [
      h("h1", {}, "Reliability"),
      h("p", {}, "Draw conversations at random for a second coder or a trainee. They see the words and hear the recording, but no codes or ratings. They should not open these conversations elsewhere until they have finished."),
      form(draw, h("p.row", {}, field("Second coder", h("input", { name: "coder", required: true })),
        field("Percent of the study", h("input", { name: "percent", type: "number", min: 1, max: 100, value: 25 })), h("button.main", {}, "Draw"))),
      coders.map(toCoder),
    ],
  };
}

export async function agreement(coder) {
  const { summary, tables, differences } = await call("compare", { coder });
  const toRow = (each) => {
    const state = h("span", { role: "status" }, each.settled || each.settled === 0 ? `✓ ${each.settled}` : "");
    const settle = (value) => async () => {
      if (each.rating) await store("rate", { id: each.id, child: each.child, name: each.rating, value, who: who() });
      else await store("edit", { id: each.id, revision: null, action: "code", key: each.key, label: value, who: who() });
      state.textContent = `✓ ${value}`;
    };
    return [h("a", { href: `#/review/${each.id}` }, each.conversation), [h("div.small", {}, each.before), each.text],
      button(`Keep ${each.first}`, settle(each.first)), button(`Take ${each.second}`, settle(each.second)), state];
  };
  return {
    title: "Agreement",
    content: [
      h("h1", {}, `Agreement with ${coder}`),
      h("div.verdict", {}, summary.map((line) => h("p", {}, line))),
      tables.map(({ title, header, rows, note }) => [h("h2", {}, title), table(header, rows), h("p.small", {}, note)]),
      h("h2", {}, "Settle the differences"),
      h("p", {}, "Your choice becomes the study's code. The figures above stay as they were."),
      differences.length ? table(["Conversation", "Line", "A", "B", "Settled as"], differences.map(toRow)) : h("p", {}, "There are none."),
    ],
  };
}
