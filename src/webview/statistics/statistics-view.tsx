import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import '../../../media/styles/statistics.css';
import type { BlockFigures, ArchiveStats, StatisticsArgs } from '../../protocol/statistics.ts';
import { useCall, useJob } from '../app/calls.ts';
import { useDump, useNavigation, type ViewProps } from '../app/context.ts';
import { host } from '../app/host.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { Button, LinkButton } from '../components/button.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { EntryName } from '../components/entry-name.tsx';
import { FetchNote } from '../components/fetch-note.tsx';
import { JobProgress } from '../components/progress-bar.tsx';
import { BlockTable } from './block-table.tsx';
import { FileMap } from './file-map.tsx';
import { Findings, Histogram, Locating, TotalTiles } from './totals.tsx';

export function StatisticsView({ args }: ViewProps<StatisticsArgs>): JSX.Element {
  if (useDump().script === 'run') {
    return (
      <EmptyState
        icon="graph"
        title="Statistics are about the file"
        actions={
          <Button onClick={() => void host.call('reopenWith', { asWritten: true })}>Show as Written</Button>
        }
      >
        These tables were made by running the script, so they have no place in it.
      </EmptyState>
    );
  }
  return <Statistics key={args?.entry} entry={args?.entry} />;
}

function Statistics({ entry }: StatisticsArgs): JSX.Element {
  const dump = useDump();
  const { go } = useNavigation();
  const label = useCall('dump.label', entry === undefined ? undefined : { entry }).value;
  const [known, setKnown] = useState<{ blocks: Map<number, BlockFigures>; totals?: ArchiveStats }>({
    blocks: new Map(),
  });
  const job = useJob('statistics.measure', {
    onPart: ({ blocks, totals }) =>
      setKnown((before) => ({
        blocks: new Map([...before.blocks, ...blocks.map((block) => [block.id, block] as const)]),
        totals,
      })),
  });
  const measure = (decode: boolean): void => job.start({ entry, decode });
  useEffect(() => job.start({ entry, decode: false }, { unasked: true }), []);

  const blocks = useMemo(() => [...known.blocks.values()], [known]);
  const totals = job.value ?? known.totals;
  const [chosen, setChosen] = useState<number>();
  const choosing = {
    blocks,
    chosen,
    onChoose: ({ id }: BlockFigures) => setChosen(id),
    onOpen: ({ id, type }: BlockFigures) =>
      go({ view: type === 'BLOBS' ? 'largeObjects' : 'data', entry: id }),
  };

  return (
    <>
      <div class="toolbar statistics-title">
        <h2 class="ellipsis">{entry === undefined ? 'Whole dump' : label && <EntryName of={label} />}</h2>
        {entry !== undefined && (
          <LinkButton onClick={() => go({ view: 'statistics' })}>Show Whole Dump</LinkButton>
        )}
        <JobProgress job={job} task="Measuring blocks" />
        {job.status === 'stopped' && (
          <>
            <span class="muted">
              Stopped, so these figures cover only part of it.
              <FetchNote subject="Measuring" />
            </span>
            <LinkButton onClick={() => measure(false)}>Measure Again</LinkButton>
          </>
        )}
        {job.value && job.value.rawBytes === undefined && (
          <LinkButton title="Decodes all the data" onClick={() => measure(true)}>
            Measure Raw Sizes
          </LinkButton>
        )}
      </div>
      {job.error && <ErrorBanner error={job.error} onRetry={() => measure(false)} />}
      {job.value && blocks.length === 0 && (
        <EmptyState icon="graph" title="No data blocks">
          {entry === undefined ? 'This dump holds only definitions.' : 'This entry has no stored data.'}
        </EmptyState>
      )}
      {totals && blocks.length > 0 && (
        <div class="page statistics">
          <TotalTiles totals={totals} />
          {!!job.value?.findings.length && <Findings findings={job.value.findings} />}
          <section>
            <h3 class="section-title">{dump.hasDataFiles ? 'Map of the data files' : 'Map of the file'}</h3>
            <FileMap
              filler={!dump.hasToc && entry === undefined ? 'SQL statements' : undefined}
              {...choosing}
              totals={totals}
              size={dump.hasDataFiles ? undefined : dump.size}
            />
          </section>
          {totals.locating && (
            <div class="statistics-pair">
              <section>
                <h3 class="section-title">Chunk sizes</h3>
                {totals.histogram?.some(Boolean) && <Histogram counts={totals.histogram} />}
              </section>
              <Locating totals={totals} />
            </div>
          )}
          <BlockTable {...choosing} />
        </div>
      )}
    </>
  );
}
