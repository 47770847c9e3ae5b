import type { JSX } from 'preact';
import { ENGINE_NAMES, type QueryChoice } from '../../core/base/engines.ts';
import { useCall } from '../app/calls.ts';
import { useDump } from '../app/context.ts';

interface QueryOptionsProps {
  choice: QueryChoice;
  onChange: (choice: QueryChoice) => void;
}

const ZONES = ['UTC', ...Intl.supportedValuesOf('timeZone')];

/** The engine and the time zone of the next run. */
export function QueryOptions({ choice, onChange }: QueryOptionsProps): JSX.Element {
  const own = useCall('query.timeZone', null, { refresh: useDump().loaded }).value;
  return (
    <>
      <label
        class="query-option"
        title={own ? `The dump names ${own}.` : 'The dump names no time zone, so the default is UTC.'}
      >
        <span class="muted">Time zone</span>
        <input
          type="text"
          list="time-zones"
          spellcheck={false}
          placeholder={own ?? 'UTC'}
          value={choice.timeZone ?? ''}
          onInput={(event) =>
            onChange({ ...choice, timeZone: event.currentTarget.value.trim() || undefined })
          }
        />
      </label>
      <datalist id="time-zones">
        {ZONES.map((zone) => (
          <option value={zone} />
        ))}
      </datalist>
      <label
        class="query-option"
        title="Auto gives PostgreSQL's answer, and takes it from DuckDB where that is known to be the same."
      >
        <span class="muted">Engine</span>
        <select
          value={choice.engine ?? 'auto'}
          onChange={(event) =>
            onChange({ ...choice, engine: event.currentTarget.value as QueryChoice['engine'] })
          }
        >
          {Object.entries({ auto: 'Auto', ...ENGINE_NAMES }).map(([engine, name]) => (
            <option value={engine}>{name}</option>
          ))}
        </select>
      </label>
    </>
  );
}
