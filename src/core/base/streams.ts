import { concat } from './bytes.ts';
import { DumpError } from './errors.ts';
import { formatBytes } from './format.ts';

/** Pieces belong to the receiver: no producer reuses their memory. */
export type ByteStream = AsyncIterable<Uint8Array>;

/** Keeps `count` items of a generator asked for while the consumer is busy, so that the two overlap. It starts at once. */
export function prefetch<T>(items: AsyncIterable<T>, count = 1): AsyncIterableIterator<T> {
  const iterator = items[Symbol.asyncIterator]();
  const ask = (): Promise<IteratorResult<T>> => {
    const item = iterator.next();
    item.catch(() => undefined); // Raised in order, when it is taken.
    return item;
  };
  const queue = Array.from({ length: count }, ask);
  const prefetched: AsyncIterableIterator<T> = {
    [Symbol.asyncIterator]: () => prefetched,
    next: () => (queue.push(ask()), queue.shift()!),
    return: () => iterator.return!(),
  };
  return prefetched;
}

/** Gathers batches until they hold `size` bytes, for a consumer whose every call has a cost. */
export async function* inGroups<T extends { bytes: Uint8Array }>(
  batches: AsyncIterable<T>,
  size: number,
): AsyncGenerator<T[]> {
  let [group, length] = [[] as T[], 0];
  for await (const batch of batches) {
    group.push(batch);
    if ((length += batch.bytes.length) < size) continue;
    yield group;
    [group, length] = [[], 0];
  }
  if (length > 0) yield group;
}

/** For a package that takes a web stream. Nothing is read ahead. */
export function toReadable(stream: ByteStream): ReadableStream<Uint8Array> {
  const pieces = stream[Symbol.asyncIterator]();
  return new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const next = await pieces.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
    },
    { highWaterMark: 0 },
  );
}

/** Reads to the end, for the checks that reading makes. */
export async function drain(items: AsyncIterable<unknown>): Promise<void> {
  for await (const item of items) void item;
}

/** Gathers a stream that should be small, and refuses one that is not. */
export async function collect(stream: ByteStream, limit: number, what: string): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  let length = 0;
  for await (const part of stream) {
    length += part.length;
    if (length > limit) throw new DumpError('limit', `${what} is larger than ${formatBytes(limit)}.`);
    parts.push(part);
  }
  return concat(parts);
}
