import type { JSX } from 'preact';
import '../../../media/styles/diagram.css';
import { plural } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import type { DiagramChoices, DiagramRequest, SchemaName } from '../../protocol/diagram.ts';
import { useCall } from '../app/calls.ts';
import { useDump, useNavigation, type ViewProps } from '../app/context.ts';
import { host } from '../app/host.ts';
import { useSaved } from '../app/saved-state.ts';
import { Banner, ErrorBanner } from '../components/banner.tsx';
import { Button } from '../components/button.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { qualifiedName } from '../components/entry-name.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { Canvas } from './canvas.tsx';

const DEPTHS = [1, 2, 3];
const NEIGHBOURS = -1;

export function DiagramView({ entry, args }: ViewProps<SchemaName>): JSX.Element | null {
  const { loaded } = useDump();
  const { value, error, retry } = useCall('diagram.choices', { entry }, { refresh: loaded });
  if (error) return <ErrorBanner error={error} onRetry={retry} />;
  if (!value) return null;
  if (value.schemas.length === 0)
    return <EmptyState icon="type-hierarchy" title="This dump has no tables to draw" />;
  const asked = value.schemas.findIndex(
    ({ schema, database }) => schema === args?.schema && database === args.database,
  );
  return (
    <DiagramPage choices={value} entry={entry} choice={asked >= 0 ? asked : value.table ? NEIGHBOURS : 0} />
  );
}

interface DiagramPageProps {
  choices: DiagramChoices;
  choice: number;
  entry?: number;
}

/** `choice` is the index of a schema, or `NEIGHBOURS`. */
function DiagramPage({ choices, choice, entry }: DiagramPageProps): JSX.Element {
  const { table, schemas } = choices;
  const { loaded } = useDump();
  const { go } = useNavigation();
  const [depth, setDepth] = useSaved('diagram.depth', 1);
  const [keysOnly, setKeysOnly] = useSaved<boolean>('diagram.keysOnly', false);
  const schema = schemas[choice];
  const request: DiagramRequest = { of: schema ?? { table: table!.id, depth }, keysOnly };
  const { value: diagram, error, retry } = useCall('diagram.layout', request, { refresh: loaded });

  const name = (schema ? schema.schema : table!.name) || 'diagram';
  const saveSvg = (): void =>
    void host.call('deliver', {
      output: { name: 'diagram.svg', params: request },
      to: 'file',
      title: 'Save Diagram as SVG',
      fileName: `${name}.svg`,
    });
  const saveMermaid = (): void =>
    void host.call('deliver', {
      output: { name: 'diagram.mermaid', params: request },
      to: ['clipboard', 'editor', 'file'],
      title: 'Save Diagram as Mermaid',
      fileName: `${name}.mmd`,
    });

  return (
    <>
      <div class="toolbar diagram-toolbar">
        <select
          aria-label="Tables to draw"
          value={choice}
          onChange={(event) =>
            go({ view: 'diagram', entry, args: schemas[Number(event.currentTarget.value)] })
          }
        >
          {table && <option value={NEIGHBOURS}>Neighbours of {qualifiedName(table)}</option>}
          {schemas.map((one, at) => (
            <option value={at}>
              {printable(`Schema ${one.schema || 'public'}${one.database ? ` in ${one.database}` : ''}`)}
            </option>
          ))}
        </select>
        {!schema && (
          <select
            aria-label="How far to follow keys"
            value={depth}
            onChange={(event) => setDepth(Number(event.currentTarget.value))}
          >
            {DEPTHS.map((steps) => (
              <option value={steps}>{plural(steps, 'key')} away</option>
            ))}
          </select>
        )}
        <label>
          <input type="checkbox" checked={keysOnly} onChange={() => setKeysOnly(!keysOnly)} /> Key columns
          only
        </label>
        {diagram && (
          <span class="muted wide-only">{`${plural(diagram.boxes.length, 'table')}, ${plural(diagram.links.length, 'foreign key')}`}</span>
        )}
        {!diagram && !error && <ProgressBar task="Laying out" />}
        <div class="toolbar-end">
          <Button kind="quiet" icon="save" title="Save as SVG" onClick={saveSvg}>
            SVG…
          </Button>
          <Button kind="quiet" icon="code" title="Copy or save as Mermaid" onClick={saveMermaid}>
            Mermaid…
          </Button>
        </div>
      </div>
      {error && <ErrorBanner error={error} onRetry={retry} />}
      {!!diagram?.leftOut && (
        <Banner>
          This is too much for one picture. It shows the{' '}
          {plural(diagram.boxes.length, schema ? 'best connected table' : 'nearest table')} and leaves out{' '}
          {plural(diagram.leftOut, 'other')}. Choose a table to see its own neighbours.
        </Banner>
      )}
      {!!diagram?.boxes.length && (
        <Canvas
          diagram={diagram}
          central={schema ? undefined : table!.id}
          onOpen={(id) => go({ view: 'data', entry: id })}
          onShowNeighbours={(id) => go({ view: 'diagram', entry: id })}
        />
      )}
    </>
  );
}
