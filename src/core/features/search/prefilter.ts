import { indexOf, toRaw, toUtf8 } from '../../base/bytes.ts';
import { toField } from '../../rows/copy-text.ts';
import { escapeRegExp, type Pattern } from './pattern.ts';

/**
 * Finds where rows may match without decoding them: given their COPY text, it gives a function from a position
 * to the next place of interest, or -1. It can raise a false alarm, but never misses a match, because COPY text
 * spells each character the same way wherever it stands.
 */
export type Prefilter = (bytes: Uint8Array) => (from: number) => number;

/** More of the text would rule out no more rows. */
const MAX_NEEDLE = 32;
/** No character from here on has a letter case. */
const FIRST_CASELESS = 0x20000;

export function createPrefilter({ expression, required }: Pattern): Prefilter | undefined {
  if (required === '') return undefined;
  const characters = [...required].slice(0, MAX_NEEDLE);
  const variants = expression.ignoreCase ? caseVariants(characters) : [];
  if (variants.every((choices) => choices.length === 1)) {
    const needle = asCopyText(characters.join(''));
    return (bytes) => (from) => indexOf(bytes, needle, from);
  }
  const needle = new RegExp(variants.map(anyOf).join(''), 'g');
  return (bytes) => {
    const raw = toRaw(bytes);
    return (from) => {
      needle.lastIndex = from;
      return needle.exec(raw)?.index ?? -1;
    };
  };
}

function asCopyText(text: string): Uint8Array {
  return toUtf8(toField(text));
}

/** Asks the engine that will judge the match, so that oddities such as the Kelvin sign for K are covered. */
function caseVariants(characters: string[]): string[][] {
  let alphabet = '';
  for (let first = 0; first < FIRST_CASELESS; first += 0x800) {
    const surrogates = first === 0xd800;
    if (!surrogates)
      alphabet += String.fromCodePoint(...Array.from({ length: 0x800 }, (_, at) => first + at));
  }
  const related = alphabet.match(new RegExp(characters.map(escapeRegExp).join('|'), 'giu'))?.join('') ?? '';
  return characters.map(
    (character) => related.match(new RegExp(escapeRegExp(character), 'giu')) ?? [character],
  );
}

function anyOf(choices: string[]): string {
  return `(?:${choices.map((choice) => escapeRegExp(toRaw(asCopyText(choice)))).join('|')})`;
}
