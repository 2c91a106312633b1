import dagre from "@dagrejs/dagre";
import { type Edge, MarkerType, type Node } from "@xyflow/react";

/** Boxes of one size, from left to right along the arrows. The nodes have the type `box`. */
export function layOut<Data extends Record<string, unknown>>(
  boxes: Map<string, Data>,
  arrows: { source: string; target: string }[],
  size: { width: number; height: number },
): { nodes: Node<Data>[]; edges: Edge[] } {
  // A key can be any text, so the layout gets numbers.
  const numbers = new Map([...boxes.keys()].map((key, at) => [key, String(at)]));
  const edges = arrows.map((arrow, at) => ({
    id: `e${at}`,
    source: numbers.get(arrow.source) ?? "",
    target: numbers.get(arrow.target) ?? "",
    markerEnd: { type: MarkerType.ArrowClosed },
    domAttributes: { "aria-hidden": true },
  }));
  const layout = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 16, ranksep: 64 });
  for (const number of numbers.values()) layout.setNode(number, { ...size });
  for (const { source, target } of edges) layout.setEdge(source, target, {});
  dagre.layout(layout);
  const nodes = [...boxes.values()].map((data, at) => {
    const { x, y } = layout.node(String(at)) as { x: number; y: number };
    return { id: String(at), type: "box", position: { x, y }, ...size, data };
  });
  return { nodes, edges };
}
