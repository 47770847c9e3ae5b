import type { Diagram, DiagramColumn, DiagramLink } from './model.ts';

/**
 * Mermaid reads directives, Markdown and HTML inside quotes, and even the words "direction TB". So all but
 * letters, digits, dots and the underscores inside words become its `#35;` codes.
 */
function quoted(text: string): string {
  const unsafe = /[^\p{L}\p{N}._]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;
  return `"${text.replace(unsafe, (character) => `#${character.codePointAt(0)};`)}"`;
}

/** The name or type of an attribute cannot be quoted. */
function word(text: string): string {
  const plain = text.replace(/[^\w()[\]]/g, '_');
  return /^(?!(?:pk|fk|uk)\b)[a-z_]/i.test(plain) ? plain : `_${plain}`;
}

function attribute({ name, type, primary, foreign }: DiagramColumn): string {
  const keys = [primary && 'PK', foreign && 'FK'].filter(Boolean).join(', ');
  const trueName = word(name) !== name && quoted(name);
  return [word(type || 'unknown'), word(name), keys, trueName].filter(Boolean).join(' ');
}

function relationship({ from, to, columns, optional, unique }: DiagramLink): string {
  return `t${from} ${unique ? '|o' : '}o'}--${optional ? 'o|' : '||'} t${to} : ${quoted(columns.join(','))}`;
}

/** An entity-relationship diagram. Entities are named by id, since names can repeat or be keywords. */
export function toMermaid({ boxes, links }: Diagram): string {
  const entities = boxes.flatMap(({ id, name, lines }) => [
    `  t${id}[${quoted(name)}] {`,
    ...lines.flatMap(({ column }) => (column ? [`    ${attribute(column)}`] : [])),
    '  }',
  ]);
  return ['erDiagram', ...entities, ...links.map((link) => `  ${relationship(link)}`), ''].join('\n');
}
