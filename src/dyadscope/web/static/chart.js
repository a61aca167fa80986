// One measure across visits, against its goal line. The table under the charts has the same numbers.
import { h } from "dom";

const WIDTH = 300, HEIGHT = 170, LEFT = 22, TOP = 20, BOTTOM = 145;

export function toChart(title, points, goal, atMost) {
  const top = Math.max(goal ?? 0, ...points.map(({ value }) => value), 1) * 1.05;
  const x = (i) => LEFT + ((WIDTH - 2 * LEFT) * (i + 0.5)) / points.length, y = (value) => BOTTOM - ((BOTTOM - TOP) * value) / top;
  const every = Math.ceil(points.length / 4), labelled = Math.ceil(points.length / 12);
  const aim = goal == null ? "" : `goal: ${goal} or ${atMost ? "fewer" : "more"}`;
  return h("figure", {},
    h("figcaption", {}, h("strong", {}, title), aim && h("span.small", {}, ` - - ${aim}`)),
    h("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title}: ${points.map(({ value }) => value).join(", ")}. ${aim}` },
      h("line.axis", { x1: LEFT, x2: WIDTH - LEFT, y1: BOTTOM, y2: BOTTOM }),
      aim && h("line.goal", { x1: LEFT, x2: WIDTH - LEFT, y1: y(goal), y2: y(goal) }),
      h("polyline", { points: points.map(({ value }, i) => `${x(i)},${y(value)}`).join(" ") }),
      points.map(({ label, value }, i) => [
        h("circle", { cx: x(i), cy: y(value), r: 4 }),
        (points.length - 1 - i) % labelled === 0 && h("text.value", { x: x(i), y: y(value) - 8 }, value),
        (points.length - 1 - i) % every === 0 && h("text", { x: x(i), y: BOTTOM + 17 }, label),
      ])));
}
