import type { TopologyGraph } from './graph';
import { INK, LOOKS, pictureOf, type Shape } from './picture';

const OUTLINES: Record<Shape['look'], readonly [string, string]> = {
  stream: ['([', '])'],
  queue: ['[[', ']]'],
  storage: ['[(', ')]'],
  stage: ['[', ']'],
  outsider: ['[', ']'],
  merge: ['((', '))'],
};

/** A Mermaid flowchart, which GitHub and GitLab draw inside Markdown. */
export function toMermaid(graphs: readonly TopologyGraph[]): string {
  const { direction, frames, unframed, arrows } = pictureOf(graphs);
  const lines = [
    ...frames.flatMap(({ title, shapes }, index) => [
      `subgraph p${index}["${asText(title)}"]`,
      ...shapes.map((shape) => `  ${declare(shape)}`),
      'end',
      `style p${index} fill:none,stroke:${LOOKS.outsider.line}`,
    ]),
    ...unframed.map(declare),
    ...arrows.map(({ from, to, label }) => `${from} -->${label ? `|"${asText(label)}"|` : ''} ${to}`),
    ...Object.entries(LOOKS).map(
      ([look, { fill, line }]) => `classDef ${look} fill:${fill},stroke:${line},color:${INK}`,
    ),
  ];
  return `flowchart ${direction}\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

function declare({ key, look, title, caption }: Shape): string {
  const [open, close] = OUTLINES[look];
  const label = look === 'merge' ? ' ' : `<b>${asText(title)}</b><br>${asText(caption)}`;
  return `${key}${open}"${label}"${close}:::${look}`;
}

/** Mermaid finds HTML, Markdown and even "direction TB" inside quotes, so only plain words stay as they are. */
function asText(text: string): string {
  // It looks for line breaks, maths and icons after it has decoded a label, so an invisible joiner parts those.
  const parted = text.replace(/\\(?=n)|\$(?=\$)|:(?=fa-)/g, '$&\u2060');
  return parted.replace(/[^\p{L}\p{N} /-]|(?<=direction) |^[\d-]/gu, (character) => `#${character.codePointAt(0)};`);
}
