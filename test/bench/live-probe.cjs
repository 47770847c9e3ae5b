// Preloaded, with --expose-gc: on exit, writes to descriptor 3 the size of the heap after each of many full collections.
const EVERY_MS = 50;

if (process.getBuiltinModule('node:worker_threads').isMainThread) {
  const liveBytes = [];
  setInterval(() => {
    globalThis.gc();
    liveBytes.push(process.memoryUsage().heapUsed);
  }, EVERY_MS).unref();
  process.on('exit', () => process.getBuiltinModule('node:fs').writeSync(3, JSON.stringify(liveBytes)));
}
