import type { Encoding } from '../base/encoding.ts';
import type { DumpError, Notice } from '../base/errors.ts';
import { Memo } from '../base/memo.ts';
import type { ArchiveContext } from './archive.ts';
import type { Entry } from './entry.ts';
import type { Header } from './header.ts';
import type { TocEntry } from './toc-entry.ts';
import type { Toc } from './toc.ts';

/** What the formats with a table of contents have in common. */
export abstract class TocArchive {
  readonly header: Header;
  readonly encoding: Encoding;
  readonly notices: Notice[];
  readonly memo = new Memo();
  readonly problems: readonly DumpError[];
  readonly loaded = true;
  readonly hasToc = true;
  private byId: Map<number, TocEntry> | undefined;

  constructor(
    readonly toc: Toc,
    readonly context: ArchiveContext,
  ) {
    this.header = toc.header;
    this.encoding = toc.encoding;
    this.notices = toc.notices;
    this.problems = toc.problems;
  }

  get hasDataFiles(): boolean {
    return this.header.format === 'directory';
  }

  get entries(): readonly TocEntry[] {
    return this.toc.entries;
  }

  load(): Promise<void> {
    return Promise.resolve();
  }

  // eslint-disable-next-line @typescript-eslint/require-await -- only a plain dump has to wait for its entries
  async *walk(): AsyncGenerator<Entry> {
    yield* this.entries;
  }

  entry(id: number): TocEntry | undefined {
    this.byId ??= new Map(this.entries.map((entry) => [entry.id, entry]));
    return this.byId.get(id);
  }
}
