import type { Encoding } from '../base/encoding.ts';
import type { DumpError, Notice } from '../base/errors.ts';
import { Memo } from '../base/memo.ts';
import type { Archive, ArchiveContext } from './archive.ts';
import type { Entry } from './entry.ts';
import type { Header } from './header.ts';

type Contents<Item> = Pick<Archive, 'header' | 'encoding' | 'notices' | 'problems'> & {
  entries: readonly Item[];
};

/** What the archives have in common whose entries are all known at once. */
export abstract class TocArchive<Item extends Entry = Entry> {
  readonly header: Header;
  readonly encoding: Encoding;
  readonly notices: Notice[];
  readonly memo = new Memo();
  readonly problems: readonly DumpError[];
  readonly entries: readonly Item[];
  readonly loaded = true;
  readonly hasToc = true;
  private byId: Map<number, Item> | undefined;

  constructor(
    toc: Contents<Item>,
    readonly context: ArchiveContext,
  ) {
    this.header = toc.header;
    this.encoding = toc.encoding;
    this.notices = toc.notices;
    this.problems = toc.problems;
    this.entries = toc.entries;
  }

  load(): Promise<void> {
    return Promise.resolve();
  }

  // eslint-disable-next-line @typescript-eslint/require-await -- only a plain dump has to wait for its entries
  async *walk(): AsyncGenerator<Entry> {
    yield* this.entries;
  }

  entry(id: number): Item | undefined {
    this.byId ??= new Map(this.entries.map((entry) => [entry.id, entry]));
    return this.byId.get(id);
  }
}
