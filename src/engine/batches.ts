const INTERVAL = 100;

/** Runs work that finds many small things, and sends them on a few times a second rather than one by one. */
export async function inBatches<Item, Result>(
  send: (items: Item[]) => void,
  work: (add: (item: Item) => void) => Promise<Result>,
): Promise<Result> {
  let waiting: Item[] = [];
  let timer: NodeJS.Timeout | undefined;
  let sentAt = 0;
  const flush = (): void => {
    clearTimeout(timer);
    timer = undefined;
    sentAt = Date.now();
    if (waiting.length > 0) send(waiting);
    waiting = [];
  };
  try {
    return await work((item) => {
      waiting.push(item);
      // Work that never waits for the disk would starve the timer.
      if (Date.now() - sentAt >= INTERVAL) flush();
      else timer ??= setTimeout(flush, INTERVAL);
    });
  } finally {
    flush();
  }
}
