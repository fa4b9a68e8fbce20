// The drawing of a neighbourhood: dagre places it, premises on the left.
import { h, svg } from "./dom.js";
import { href, number, plural } from "./parts.js";

const NODE = { width: 184, height: 66 };
const STUB = { width: 184, height: 30 };
const LONGEST_PATH = 4; // columns, so that the root cause is in view with the record

export function drawGraph(whole) {
  const near = foldPath(whole);
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 12, edgesep: 8, ranksep: 48, marginx: 4, marginy: 12 });
  // Keys are numbers, since dagre keeps nodes in plain objects and an id may be "__proto__".
  const keys = new Map(near.nodes.map((node, i) => [node.id, String(i)]));
  const addStub = (element) => {
    const key = String(graph.nodeCount());
    graph.setNode(key, { ...STUB, element });
    return key;
  };
  for (const node of near.nodes) graph.setNode(keys.get(node.id), { ...NODE, element: drawNode(node, near) });
  for (const { from, to } of near.edges) graph.setEdge(keys.get(to), keys.get(from), {});

  const { path } = near.explanation;
  const steps = path.map((id) => keys.get(id) ?? addStub(h("span.stub", "a hidden record")));
  if (near.skipped) steps.splice(-1, 0, addStub(h("span.stub", `${number(near.skipped)} more steps`)));
  steps.slice(1).forEach((premise, i) => graph.setEdge(premise, steps[i], { blamed: true, weight: 4 }));

  const { id } = near.record;
  const left = leftOut(near.nodes.find((node) => node.id === id), near.edges);
  if (left.premises > 0) graph.setEdge(addStub(h("span.stub", plural(left.premises, "more premise"))), keys.get(id), {});
  if (left.dependents > 0) {
    const more = h("a.stub", { href: href("record", { id, dependents: near.next }), title: "Show others" }, plural(left.dependents, "more dependent"));
    graph.setEdge(keys.get(id), addStub(more), {});
  }
  dagre.layout(graph);
  return paint(graph);
}

// foldPath keeps of a long path the record, its premise and the root cause, and counts the rest as skipped.
function foldPath(near) {
  const { record, explanation, nodes, edges, skipped = 0 } = near;
  const { path } = explanation;
  if (path.length <= LONGEST_PATH) return near;
  const between = path.slice(2, -1);
  const ends = [path[0], path[1], path.at(-1)];
  const kept = (id) => ends.includes(id) || !between.includes(id) || edges.some(({ from, to }) => from === record.id && to === id);
  return {
    ...near, skipped: skipped + between.length, explanation: { ...explanation, path: ends },
    nodes: nodes.filter(({ id }) => kept(id)), edges: edges.filter(({ from, to }) => kept(from) && kept(to)),
  };
}

function leftOut(node, edges) {
  return {
    premises: node.premises - edges.filter((edge) => edge.from === node.id).length,
    dependents: node.dependents - edges.filter((edge) => edge.to === node.id).length,
  };
}

function drawNode(node, { record, explanation, edges }) {
  const isRoot = explanation.path.at(-1) === node.id;
  const beyond = node.id === record.id ? 0 : leftOut(node, edges).dependents;
  return h(`a.node.${node.state}`, { href: href("record", { id: node.id }), title: node.id, "aria-current": node.id === record.id && "true" },
    isRoot && h("span.flag", "root cause"),
    h("span.id", node.id),
    h("span.text", node.excerpt ?? "No content is served"),
    h("span.meta", h("b", node.state), " · ", node.partial ? "many dependents" : beyond > 0 ? `+${plural(beyond, "dependent")}` : node.lane));
}

function paint(graph) {
  const { width, height } = graph.graph();
  const edges = graph.edges().map((edge) => ({ ...graph.edge(edge), from: graph.node(edge.v), to: graph.node(edge.w) }));
  const nodes = graph.nodes().map((key) => graph.node(key));
  for (const point of [...nodes, ...edges.flatMap((edge) => edge.points)]) point.y = height - point.y; // dagre stacks the first at the bottom
  nodes.sort((a, b) => a.x - b.x || a.y - b.y); // for the tab order
  for (const { element, x, y, width, height } of nodes) {
    Object.assign(element.style, { left: `${x - width / 2}px`, top: `${y - height / 2}px`, width: `${width}px`, height: `${height}px` });
  }
  const lines = edges.sort((a, b) => !!a.blamed - !!b.blamed).map((edge) => svg(edge.blamed ? "path.blamed" : "path", { d: arrow(edge) }));
  return h("div.graph", h("div", { style: { width: `${width}px`, height: `${height}px` } },
    svg("svg", { width, height, "aria-hidden": "true" }, lines), nodes.map((node) => node.element)));
}

// arrow runs from side to side, by way of dagre's points where the edge passes other columns.
function arrow({ from, to, points }) {
  const start = { x: from.x + from.width / 2, y: from.y };
  const end = { x: to.x - to.width / 2 - 2, y: to.y };
  const passes = points.slice(1, -1).filter((_, i) => i % 2 === 1);
  const stops = [start, ...passes.flatMap(({ x, y }) => [{ x: x - NODE.width / 2, y }, { x: x + NODE.width / 2, y }]), { ...end, x: end.x - 6 }];
  const curves = stops.slice(1).map(({ x, y }, i) => {
    const middle = (stops[i].x + x) / 2;
    return `C${middle} ${stops[i].y} ${middle} ${y} ${x} ${y}`;
  });
  return `M${start.x} ${start.y}${curves.join("")}h6m-5 -4l5 4l-5 4`;
}
