import { label } from './boxes.ts';
import { METRICS, type Diagram, type DiagramBox, type DiagramLine } from './model.ts';

// A saved picture goes into documents and tickets, so it has its own colours and not the editor's.
const INK = '#1f2328';
const FAINT = '#59636e';
const BORDER = '#818b98';
const HEADER = '#eaeef2';
const PAPER = '#ffffff';
const MAX_TOOLTIP = 1000;

function escapeXml(text: string): string {
  return label(text, MAX_TOOLTIP).replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function drawLine({ label: name, detail, y, column }: DiagramLine, width: number): string {
  const mark = column?.primary ? 'PK' : column?.foreign ? 'FK' : '';
  const level = `y="${y}" dy="0.35em"`;
  return [
    mark && `<text x="${METRICS.padding}" ${level} font-size="9" fill="${FAINT}">${mark}</text>`,
    `<text x="${METRICS.indent}" ${level} fill="${column ? INK : FAINT}">${escapeXml(name)}</text>`,
    `<text x="${width - METRICS.padding}" ${level} text-anchor="end" fill="${FAINT}">${escapeXml(detail)}</text>`,
  ].join('');
}

function drawBox({ name, title, lines, x, y, width, height }: DiagramBox): string {
  const { headerHeight, padding } = METRICS;
  return [
    `<g transform="translate(${x} ${y})"><title>${escapeXml(name)}</title>`,
    `<rect width="${width}" height="${height}" fill="${PAPER}" stroke="${BORDER}"/>`,
    `<rect width="${width}" height="${headerHeight}" fill="${HEADER}" stroke="${BORDER}"/>`,
    `<text x="${padding}" y="${headerHeight / 2}" dy="0.35em" font-weight="bold" fill="${INK}">${escapeXml(title)}</text>`,
    ...lines.map((line) => drawLine(line, width)),
    '</g>',
  ].join('\n');
}

export function toSvg({ boxes, links, width, height }: Diagram): string {
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}"` +
      ` font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="${METRICS.fontSize}">`,
    '<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto">' +
      `<path d="M0 0L8 4L0 8z" fill="${FAINT}"/></marker>`,
    `<rect width="100%" height="100%" fill="${PAPER}"/>`,
    ...links.map(
      (link) =>
        `<path d="${link.path}" fill="none" stroke="${FAINT}"${link.optional ? ' stroke-dasharray="5 3"' : ''}` +
        ` marker-end="url(#arrow)"><title>${escapeXml(link.description)}</title></path>`,
    ),
    ...boxes.map(drawBox),
    '</svg>\n',
  ].join('\n');
}
