/** By then a job that needs a large nursery has one, and a short job has not paid for loading `node:v8`. */
const WARM_UP_MS = 250;

function tune(flag: string): void {
  process.getBuiltinModule('node:v8').setFlagsFromString(flag);
}

/** V8 lets a heap grow to four times what is alive, and a plain dump keeps an object for each entry. */
export function keepHeapSmall(): void {
  tune('--heap-growing-percent=20');
}

/** V8 doubles its nursery whenever enough has survived in all, which in a pass over rows is only a matter of time. */
export function stopNurseryGrowing(): void {
  setTimeout(tune, WARM_UP_MS, '--semi-space-growth-factor=1').unref();
}
