import type { ScriptArchive } from '../archive/archive.ts';
import type { Weave } from '../archive/plain/plain-entry.ts';
import type { Turn } from '../archive/plain/run-readers.ts';
import { concat, fromRaw } from '../base/bytes.ts';
import type { Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';
import { DATA, type Choice } from './selection.ts';

export interface PlainChoice extends Choice {
  /** Stands in for the entry's data. */
  rows?: () => ByteStream;
}

const ENDING = fromRaw('\n\n\n');

/** Where tables take turns, a row may need the one before it, by a key or `currval`. So each turn keeps its place. */
export async function* inFileOrder(
  archive: ScriptArchive,
  choices: AsyncIterable<Choice> | Iterable<Choice>,
  job: Job,
): AsyncGenerator<PlainChoice> {
  let held: { choice: Choice; turn: Turn }[] = [];
  let weave: Weave | undefined;
  const release = (): PlainChoice[] => {
    const sorted = held.sort((a, b) => a.turn.offset - b.turn.offset);
    held = [];
    return sorted.map(({ choice, turn }) => ({
      ...choice,
      // eslint-disable-next-line @typescript-eslint/require-await -- a stream of what is at hand
      async *rows() {
        yield concat([turn.bytes, ENDING]);
      },
    }));
  };
  for await (const choice of choices) {
    const entry = archive.entry(choice.entry.id)!;
    const turns = choice.parts & DATA ? await archive.turns(entry, job) : undefined;
    if (held.length > 0 && (!turns || entry.run?.weave !== weave)) yield* release();
    weave = entry.run?.weave;
    if (!turns) yield choice;
    else for (const turn of turns) held.push({ choice, turn });
  }
  yield* release();
}
