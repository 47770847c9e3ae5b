import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { formatBytes, formatCount } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import type { DataFigures, DumpFacts } from '../../protocol/overview.ts';
import { useDump, useNavigation } from '../app/context.ts';
import { host } from '../app/host.ts';
import { CopyButton, LinkButton } from '../components/button.tsx';
import { Facts, type Fact } from '../components/facts.tsx';

const FORMATS = { custom: 'Custom', directory: 'Directory', tar: 'Tar', plain: 'Plain SQL' };
const METHODS = { bisection: 'Bisection', search: 'Chunk fingerprints' };

interface Props {
  facts: DumpFacts | undefined;
  figures: ReadonlyMap<number, DataFigures>;
}

/** What the file is, and how to restore it. What the summary knows shows before the rest has arrived. */
export function DumpFactsPanel({ facts, figures }: Props): JSX.Element {
  const dump = useDump();
  const { go } = useNavigation();
  const databases = facts?.databases.length ?? 0;
  const link = (text: string, title: string, onClick: () => void): JSX.Element => (
    <LinkButton title={title} onClick={onClick}>
      {text}
    </LinkButton>
  );
  const offsets = facts?.hasOffsets ? 'Present' : 'Missing';
  const methods = useMemo(
    () => new Set([...figures.values()].flatMap(({ foundBy }) => (foundBy ? METHODS[foundBy] : []))),
    [figures],
  );
  const list: Fact[] = [
    // One database is named in the header line.
    ['Databases', databases > 0 && formatCount(databases)],
    ['Created', facts?.created ?? dump.created],
    ['Server', dump.serverVersion && `PostgreSQL ${printable(dump.serverVersion)}`],
    ['pg_dump', printable(facts?.dumpVersion ?? '')],
    ['Size', dump.size !== undefined && formatBytes(dump.size)],
    ['Entries', formatCount(dump.entryCount)],
    ['Format', databases > 0 ? 'pg_dumpall SQL' : `${FORMATS[dump.format]} ${facts?.archiveVersion ?? ''}`],
    ['Compression', dump.hasToc && (dump.compression === 'none' ? 'None' : dump.compression)],
    ['Wrapped in', dump.wrappers.toReversed().join(', in ')],
    [
      'Member',
      dump.member &&
        link(printable(dump.member), 'Open another dump of this file', () => void host.call('reopen', {})),
    ],
    [
      'Encoding',
      link(dump.encoding, 'Reopen with another encoding', () => void host.call('reopenWithEncoding', null)),
    ],
    [
      'Data offsets',
      facts?.hasOffsets !== undefined &&
        link(offsets, 'Show block statistics', () => go({ view: 'statistics' })),
    ],
    ['Sizes found by', [...methods].sort().join(', ')],
    ['Oldest pg_restore', facts?.oldestPgRestore],
  ];
  return (
    <section class="overview-facts" aria-label="About this dump">
      <Facts facts={list} as="tiles" />
      <div class="restore-command">
        <span class="muted wide-only">Restore with</span>
        <code>{facts && printable(facts.restoreCommand)}</code>
        {facts && <CopyButton text={facts.restoreCommand} label="Copy Restore Command" />}
      </div>
    </section>
  );
}
