const MIN_MS = 100;
/** A view sorts and redraws all that it has after each batch, so batches come less often as that grows. */
const ITEMS_PER_MS = 50;
const MAX_MS = 500;

/** Runs work that finds many small things, and sends them on a few times a second rather than one by one. */
export async function inBatches<Item, Result>(
  send: (items: Item[]) => void,
  work: (add: (item: Item) => void) => Promise<Result>,
): Promise<Result> {
  let waiting: Item[] = [];
  let timer: NodeJS.Timeout | undefined;
  let sent = 0;
  let dueAt = 0;
  const flush = (): void => {
    clearTimeout(timer);
    timer = undefined;
    sent += waiting.length;
    dueAt = Date.now() + Math.min(MIN_MS + sent / ITEMS_PER_MS, MAX_MS);
    if (waiting.length > 0) send(waiting);
    waiting = [];
  };
  try {
    return await work((item) => {
      waiting.push(item);
      // Work that never waits for the disk would starve the timer.
      if (Date.now() >= dueAt) flush();
      else timer ??= setTimeout(flush, dueAt - Date.now());
    });
  } finally {
    flush();
  }
}
