// Changes the values inside arrays and JSON, and leaves all else as it is spelled.

import { DumpError } from '../../base/errors.ts';
import { endOfQuoted } from '../../base/quoting.ts';
import { JSON_NUMBER } from '../../rows/spellings.ts';

/** Stands for any number of steps. */
const ANY_DEPTH = Symbol('**');

/** Keys and positions. Null stands for any one. */
export type JsonPath = readonly (string | number | null | typeof ANY_DEPTH)[];

const STEP = /\.(\*\*?|(?=\.)|[^.["'*\s]+)|\.?\[(\*|\d+)\]|\.("(?:[^"\\]|\\.)*")|\['([^']*)'\]/y;

export function parsePath(text: string): JsonPath {
  const steps: JsonPath[number][] = [];
  for (STEP.lastIndex = 1; text.startsWith('$');) {
    if (STEP.lastIndex === text.length) return steps;
    const [step, key, position, quoted, bracketed] = STEP.exec(text) ?? [];
    if (!step) break;
    if (key === '**' || key === '') steps.push(ANY_DEPTH);
    else if (key === '*' || position === '*') steps.push(null);
    else
      steps.push(
        position ? Number(position) : (key ?? bracketed ?? quoted!.slice(1, -1).replace(/\\(.)/g, '$1')),
      );
  }
  throw new DumpError('usage', `"${text}" is not a path.`, {
    hint: 'Write it like $.address.street, $.phones[*], $.**.email or $."first name".',
  });
}

/** Whether `place` is what the path names, or lies inside that. As in a lax path of SQL, a key reaches through arrays. */
export function isWithin(place: JsonPath, path: JsonPath, at = 0, done = 0): boolean {
  if (done === path.length) return true;
  const step = path[done];
  if (step === ANY_DEPTH && isWithin(place, path, at, done + 1)) return true;
  if (at === place.length) return false;
  if ((step === null || step === place[at]) && isWithin(place, path, at + 1, done + 1)) return true;
  const passes = step === ANY_DEPTH || (typeof place[at] === 'number' && typeof step !== 'number');
  return passes && isWithin(place, path, at + 1, done);
}

export interface JsonVisitor {
  /** May give JSON to stand for a whole value other than null. */
  replace?(place: JsonPath): string | undefined;
  /** Gives the new text of a string or a number. */
  scalar(value: string, place: JsonPath): string;
  key?(key: string, place: JsonPath): string;
}

/** Throws a `SyntaxError` for a string that is not JSON's. Numbers keep all their digits. */
export function mapJson(json: string, visitor: JsonVisitor): string {
  const tokens = /["{}[\],]|[^\s"{}[\],:]+/g;
  const place: (string | number)[] = [];
  let result = '';
  let copied = 0;
  let expectsKey = false;
  /** The depth of the object or array that is being replaced whole. */
  let skipping: number | undefined;
  const put = (start: number, text: string): void => {
    result += json.slice(copied, start) + text;
    copied = tokens.lastIndex;
  };

  for (let match; (match = tokens.exec(json));) {
    const { index, 0: first } = match;
    if (first === '"') tokens.lastIndex = endOfQuoted(json, index);
    if (first === ',') {
      expectsKey = typeof place.at(-1) === 'string';
      if (!expectsKey && place.length > 0) place.push((place.pop() as number) + 1);
    } else if (first === '}' || first === ']') {
      place.pop();
      expectsKey = false;
      if (skipping === place.length) [skipping, copied] = [undefined, tokens.lastIndex];
    } else if (first === '{' || first === '[') {
      const whole = skipping === undefined ? visitor.replace?.(place) : undefined;
      if (whole !== undefined) {
        put(index, whole);
        skipping = place.length;
      }
      expectsKey = first === '{';
      place.push(expectsKey ? '' : 0);
    } else if (skipping === undefined && first !== 'null') {
      const isString = first === '"';
      const value = isString ? (JSON.parse(json.slice(index, tokens.lastIndex)) as string) : first;
      const whole = expectsKey ? undefined : visitor.replace?.(place);
      let changed = value;
      if (expectsKey) {
        changed = visitor.key?.(value, place.slice(0, -1)) ?? value;
        place[place.length - 1] = value;
        expectsKey = false;
      } else if (whole !== undefined) put(index, whole);
      else if (first !== 'true' && first !== 'false') changed = visitor.scalar(value, place);
      if (changed !== value)
        put(index, !isString && JSON_NUMBER.test(changed) ? changed : JSON.stringify(changed));
    }
  }
  // An object that never ends is replaced to the end of the text.
  return skipping === undefined ? result + json.slice(copied) : result;
}

/** Changes the elements of an array of any depth, as a server writes it. NULL stays. */
export function mapArray(array: string, change: (element: string) => string): string {
  const tokens = /"|[^{},"]+/g;
  let result = '';
  let copied = 0;
  // Bounds such as [0:1]= may come first.
  tokens.lastIndex = array.indexOf('{') + 1;
  for (let match; (match = tokens.exec(array));) {
    const { index, 0: first } = match;
    if (first === '"') tokens.lastIndex = endOfQuoted(array, index);
    const element =
      first === '"' ? array.slice(index + 1, tokens.lastIndex - 1).replace(/\\(.)/gs, '$1') : first.trim();
    if (first !== '"' && /^(null)?$/i.test(element)) continue;
    const changed = change(element);
    if (changed === element) continue;
    result += `${array.slice(copied, index)}"${changed.replace(/["\\]/g, '\\$&')}"`;
    copied = tokens.lastIndex;
  }
  return result + array.slice(copied);
}
