import { unlessCancelled, type Job } from '../../core/base/job.ts';
import { Lock } from '../../core/base/lock.ts';
import type { RowSetKinds, RowSetSpec } from '../../protocol/rows.ts';
import { handlerNamed } from '../../protocol/rpc.ts';
import { openChangeRows } from '../compare/change-rows.ts';
import { sessionState, type DumpSession } from '../dump-session.ts';
import { openQueryRows, openSortedRows } from '../query/stored-rows.ts';
import type { RowSet } from './row-set.ts';
import { openTableRows } from './table-rows.ts';

type Opener<Spec> = (session: DumpSession, spec: Spec, job: Job) => Promise<RowSet>;

const OPENERS: { [Kind in keyof RowSetKinds]: Opener<RowSetKinds[Kind]> } = {
  changes: openChangeRows,
  table: openTableRows,
  query: openQueryRows,
  sorted: openSortedRows,
};

/** Enough to go Back over a few followed keys without indexing again. */
const IDLE_SETS_KEPT = 8;

interface Slot {
  opened: Promise<RowSet>;
  users: number;
  /** Pages are read in turn, because one that follows its neighbour goes on decoding from there. */
  paging: Lock;
}

/** In order of last use. */
const slotsOf = sessionState(
  () => new Map<string, Slot>(),
  (slots) => slots.forEach(close),
);

/** Opens a row set, or finds it open. It stays open at least until `release`. */
async function borrow(
  session: DumpSession,
  spec: RowSetSpec,
  job: Job,
): Promise<[RowSet, release: () => void, paging: Lock]> {
  const slots = slotsOf(session);
  // A plain dump that is still loading can gain partitions and keys.
  const key = JSON.stringify([spec, session.archive.loaded]);
  const open = handlerNamed<Opener<RowSetSpec>>(OPENERS, spec.kind);
  const slot = slots.get(key) ?? {
    opened: open(session, spec, { signal: session.signal }),
    users: 0,
    paging: new Lock(),
  };
  slots.delete(key);
  slots.set(key, slot);
  slot.opened.catch(() => slots.get(key) === slot && slots.delete(key));

  slot.users++;
  const release = (): void => {
    slot.users--;
    const idle = [...slots].filter(([, other]) => other.users === 0);
    for (const [oldKey, old] of idle.slice(0, -IDLE_SETS_KEPT)) {
      slots.delete(oldKey);
      close(old);
    }
  };
  try {
    return [await unlessCancelled(slot.opened, job), release, slot.paging];
  } catch (error) {
    release();
    throw error;
  }
}

function close({ opened }: Slot): void {
  opened.then((set) => set.close()).catch(() => undefined);
}

export async function withRowSet<T>(
  session: DumpSession,
  spec: RowSetSpec,
  job: Job,
  use: (set: RowSet, paging: Lock) => T | Promise<T>,
): Promise<T> {
  const [set, release, paging] = await borrow(session, spec, job);
  try {
    return await use(set, paging);
  } finally {
    session.noteDamage(set.damage);
    release();
  }
}

export async function* streamRowSet<T>(
  session: DumpSession,
  spec: RowSetSpec,
  job: Job,
  use: (set: RowSet) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const [set, release] = await borrow(session, spec, job);
  try {
    yield* use(set);
  } finally {
    release();
  }
}
