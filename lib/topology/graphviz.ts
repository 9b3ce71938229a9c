import type { TopologyGraph } from './graph';
import { INK, LOOKS, type Picture, pictureOf, type Shape } from './picture';

const OUTLINES: Record<Shape['look'], string> = {
  stream: 'style="filled,rounded"',
  queue: 'shape=box3d',
  storage: 'shape=cylinder',
  stage: 'penwidth=1.6',
  outsider: 'style="filled,dashed"',
  merge: 'shape=circle, width=0.14, height=0.14, fixedsize=true',
};
/** Graphviz would measure a list of fonts as Times, so the SVG gets its fallbacks afterwards. */
const FONT = 'fontname=Arial';
const MUTED = '#475569';

/** Graphviz lays a graph out by recursion, and in time that grows much faster than its size. */
const MAX_SVG_ELEMENTS = 2000;
/** Past this, a rougher layout saves a tangled graph most of its time. */
const MAX_POLISHED_ARROWS = 500;

/** Source for Graphviz's `dot`. */
export function toDot(graphs: readonly TopologyGraph[]): string {
  return dotOf(pictureOf(graphs));
}

/** Drawn by Graphviz as WebAssembly, which is loaded on the first call. */
export async function toSvg(graphs: readonly TopologyGraph[]): Promise<string> {
  const picture = pictureOf(graphs);
  const { frames, unframed, arrows } = picture;
  const elements = frames.reduce((sum, { shapes }) => sum + shapes.length, unframed.length + arrows.length);
  if (elements > MAX_SVG_ELEMENTS) {
    throw new Error(
      `The picture has ${elements} shapes and arrows, and the limit for SVG is ${MAX_SVG_ELEMENTS}. ` +
        'Draw the view of applications, or give the DOT format to Graphviz itself.',
    );
  }
  const { Graphviz } = await import('@hpcc-js/wasm-graphviz');
  return tidy((await Graphviz.load()).dot(dotOf(picture)));
}

/** Graphviz adds its version, a DTD that some XML readers would fetch, and our keys as tooltips and comments. */
function tidy(svg: string): string {
  return svg
    .slice(svg.indexOf('<svg'))
    .replace(/^(<title>.*<\/title>|<!--.*-->)\n/gm, '')
    .replace('>', '>\n<title>Pipeline topology</title>')
    .replaceAll('font-family="Arial"', 'font-family="Arial,Helvetica,sans-serif"');
}

function dotOf({ direction, frames, unframed, arrows }: Picture): string {
  const lines = [
    // Without newrank, each frame is ranked alone and arrows between frames run backwards.
    `graph [rankdir=${direction}, newrank=true, bgcolor=white, pad=0.2, nodesep=0.3, ranksep=0.35, ${FONT}, fontsize=12, fontcolor="${MUTED}"]`,
    ...(arrows.length > MAX_POLISHED_ARROWS ? ['graph [nslimit=1, mclimit=0.2, splines=line]'] : []),
    `node [shape=box, style=filled, margin="0.16,0.08", ${FONT}, fontsize=13, fontcolor="${INK}"]`,
    `edge [color="${MUTED}", arrowsize=0.7, ${FONT}, fontsize=11, fontcolor="${MUTED}"]`,
    ...frames.flatMap(({ title, shapes }, index) => [
      `subgraph cluster_${index} {`,
      `  graph [label=<<b>${asText(title)}</b>>, labeljust=l, style="filled,rounded", color="#cbd5e1", fillcolor="#f8fafc"]`,
      ...shapes.map((shape) => `  ${declare(shape)}`),
      '}',
    ]),
    ...unframed.map(declare),
    ...arrows.map(({ from, to, label }) => `${from} -> ${to}${label ? ` [label=< ${asText(label)} >]` : ''}`),
  ];
  return `digraph topology {\n${lines.map((line) => `  ${line}\n`).join('')}}\n`;
}

function declare({ key, look, title, caption }: Shape): string {
  const { fill, line } = LOOKS[look];
  const rows = [`<b>${asText(title)}</b>`, `<font point-size="10" color="${MUTED}">${asText(caption)}</font>`];
  const table = `<table border="0" cellspacing="0" cellpadding="1">${rows.map((row) => `<tr><td>${row}</td></tr>`).join('')}</table>`;
  const label = look === 'merge' ? '""' : `<${table}>`;
  return `${key} [${OUTLINES[look]}, fillcolor="${fill}", color="${line}", label=${label}]`;
}

/** Graphviz expands `\N` and the like even in an HTML label. */
function asText(text: string): string {
  return text.replace(/[&<>"'[\]]/g, (character) => `&#${character.charCodeAt(0)};`).replaceAll('\\', '\\\\');
}
