import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import '../../../media/styles/large-objects.css';
import { formatBytes, plural } from '../../core/base/format.ts';
import type { LargeObjectArgs, LargeObjectListing } from '../../protocol/large-objects.ts';
import { fromFailure } from '../../protocol/rpc.ts';
import { useCall } from '../app/calls.ts';
import { useDump, type ViewProps } from '../app/context.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { LinkButton } from '../components/button.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { Icon } from '../components/icon.tsx';
import { ListTable, type ListColumn } from '../components/list-table.tsx';
import { JobProgress } from '../components/progress-bar.tsx';
import { ObjectPreview } from './object-preview.tsx';

/** Objects are fetched in whole pages, so that a small scroll does not start again. */
const PAGE = 50;
const MAX_KEPT = 5_000;

const ICONS: Record<string, string> = { text: 'file-text', binary: 'file-binary', empty: 'file' };

const COLUMNS: ListColumn<LargeObjectListing>[] = [
  {
    title: 'OID',
    cell: ({ oid, content = 'empty', failure }) => (
      <>
        {failure ? <Icon name="error" label="Damaged" /> : <Icon name={ICONS[content] ?? 'file-media'} />}
        {oid}
      </>
    ),
  },
  {
    title: 'Content',
    width: 76,
    cell: ({ content, failure }) => <span class="muted">{failure ? 'damaged' : content}</span>,
  },
  {
    title: 'Size',
    width: 96,
    numeric: true,
    cell: ({ size, larger }) => size !== undefined && `${larger ? '> ' : ''}${formatBytes(size)}`,
  },
];

/** The objects from `start` to `end`, and some that were in sight before. */
function useListings(start: number, end: number, count: number): ReadonlyMap<number, LargeObjectListing> {
  const [listings, setListings] = useState(new Map<number, LargeObjectListing>());
  const first = Math.floor(start / PAGE) * PAGE;
  const last = Math.min(count, Math.ceil(end / PAGE) * PAGE);
  useCall('largeObjects.page', last > first ? { start: first, count: last - first } : undefined, {
    onPart: (part) =>
      setListings((before) => {
        const after = new Map([...before].slice(-MAX_KEPT));
        for (const listing of part) after.set(listing.index, { ...before.get(listing.index), ...listing });
        return after;
      }),
  });
  return listings;
}

export function LargeObjectsView({ entry, args }: ViewProps<LargeObjectArgs>): JSX.Element {
  const { loaded } = useDump();
  const [found, setFound] = useState(0);
  const listing = useCall('largeObjects.list', null, {
    onPart: setFound,
    background: true,
    unasked: true,
    refresh: loaded,
  });
  const count = Math.max(found, listing.value?.count ?? 0);
  const [[start, end], setVisible] = useState<[number, number]>([0, 0]);
  const listings = useListings(start, end, count);
  const [cursor, setCursor] = useState(0);

  const [typed, setTyped] = useState('');
  const label = useCall('dump.label', entry === undefined ? undefined : { entry }).value;
  const named = label?.type.startsWith('BLOB') ? parseInt(label.name) : NaN;
  const oid = typed.trim() ? Number(typed) : named;
  const finding = useCall('largeObjects.find', Number.isInteger(oid) ? { oid } : undefined, {
    refresh: listing.status,
  });
  useEffect(() => setTyped(`${args?.oid ?? ''}`), [entry, args]);
  useEffect(() => {
    if (typeof finding.value === 'number') setCursor(finding.value);
  }, [finding.value]);

  const failures = [
    ...(listing.value?.failures ?? []).slice(0, 3).map(fromFailure),
    ...(listing.error ? [listing.error] : []),
  ];
  if (listing.value && count === 0 && failures.length === 0) {
    return <EmptyState icon="file-binary" title="This dump holds no large objects" />;
  }
  const chosen = listings.get(cursor);
  return (
    <>
      {failures.map((error) => (
        <ErrorBanner error={error} />
      ))}
      <div class="large-objects">
        <div class="object-list">
          <div class="toolbar">
            <h2 class="section-title">{plural(count, 'object')}</h2>
            <span class="spacer" />
            <input
              type="text"
              inputMode="numeric"
              aria-label="Go to OID"
              placeholder="Go to OID"
              aria-invalid={typed.trim() !== '' && (finding.value === null || !Number.isInteger(oid))}
              value={typed}
              onInput={(event) => setTyped(event.currentTarget.value)}
            />
          </div>
          <ListTable
            label="Large objects"
            columns={COLUMNS}
            count={count}
            rowAt={(index) => listings.get(index)}
            cursor={cursor}
            onCursor={setCursor}
            onVisible={(from, to) => setVisible([from, to])}
          />
          <JobProgress job={listing} task="Finding large objects" />
          {listing.status === 'stopped' && <LinkButton onClick={listing.retry}>Find the Rest</LinkButton>}
        </div>
        {chosen && <ObjectPreview key={chosen.index} index={chosen.index} oid={chosen.oid} />}
      </div>
    </>
  );
}
