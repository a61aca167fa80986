// Trains the study's own model, and lets the user adopt it or not.
import { button, fill, h, percent, table } from "dom";
import { call, store } from "server";

export async function learn() {
  const content = h("div");
  let drawn = "";

  async function refresh() {
    const found = await call("list_models"), { models, adopted, checked } = found;
    if (drawn === (drawn = JSON.stringify(found))) return;
    const adopt = (name) => () => store("adopt", { name }).then(refresh);
    const toModel = (model) => h("section.card", {},
      h("h2", {}, `${model.name}, ${new Date(model.at).toLocaleDateString()}`),
      table(["Held-out measure", "Shipped model", "This model"], [
        [`Agreement with ${model.units} checked units, in ${model.groups} groups by ${model.grouped_by}`, percent(model.before), percent(model.after)],
        ...(model.blind ? [[`Accuracy on ${model.blind.units} units that were coded blind`, percent(model.blind.before), percent(model.blind.after)]] : []),
      ]),
      h("p.small", {}, "People checked those units with the model's codes in view, and mostly doubtful ones, so agreement with them is not accuracy. ",
        !model.blind && "For accuracy, have another family's conversation coded blind, under Reliability."),
      h("p.row", {}, model.name === adopted ? h("strong", {}, "✓ In use") : button("Use this model", adopt(model.name)),
        (model.blind ?? model).after <= (model.blind ?? model).before && "It did no better than the shipped model."));
    fill(content,
      h("p", {}, `People have confirmed or given ${checked} codes. Only those are learned from, never the model's own unchecked codes. About 200 are enough to help.`),
      h("p.row", {}, button("Learn from them", () => call("teach"), ".main"),
        adopted ? button("Go back to the shipped model", adopt(null)) : "The shipped model is in use."),
      h("p.small", {}, "A model that you adopt codes the unchecked units again. A person's code never changes."),
      models.map(toModel));
  }

  await refresh();
  return { title: "Learn", refresh, content: [h("h1", {}, "Learn from your corrections"), content] };
}
