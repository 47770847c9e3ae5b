import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { OPERATORS, type Column, type Condition } from '../../protocol/rows.ts';
import { Button, IconButton } from '../components/button.tsx';
import { CellText } from '../grid/cell-text.tsx';

/** A condition being written. `at` is its place among the others, which is past their end for a new one. */
export interface Draft {
  at: number;
  condition: Condition;
}

interface FilterBarProps {
  columns: readonly Column[];
  where: readonly Condition[];
  draft: Draft | undefined;
  onDraft: (draft: Draft | undefined) => void;
  onChange: (where: Condition[]) => void;
}

const operatorName = (operator: string): string => (operator === '~' ? 'contains' : operator);
const takesValue = ({ operator }: Condition): boolean => !operator.startsWith('is ');

export function FilterBar({ columns, where, draft, onDraft, onChange }: FilterBarProps): JSX.Element | null {
  if (where.length === 0 && !draft) return null;
  return (
    <div class="filter-bar" role="group" aria-label="Filter">
      {where.map((condition, at) => (
        <span key={at} class="filter-chip" hidden={at === draft?.at}>
          <button
            type="button"
            class="ellipsis"
            title="Change Condition"
            onClick={() => onDraft({ at, condition })}
          >
            <CellText cell={condition.column} /> <span class="muted">{operatorName(condition.operator)}</span>{' '}
            <span class="mono">
              {takesValue(condition) && <CellText cell={condition.value?.slice(0, 200) ?? ''} />}
            </span>
          </button>
          <IconButton
            icon="close"
            label={`Remove the Condition on ${condition.column}`}
            onClick={() => onChange(where.toSpliced(at, 1))}
          />
        </span>
      ))}
      {draft ? (
        <ConditionForm
          key={`${draft.at} ${draft.condition.column}`}
          columns={columns}
          first={draft.condition}
          onCancel={() => onDraft(undefined)}
          onApply={(condition) => {
            onDraft(undefined);
            onChange(where.toSpliced(draft.at, 1, condition));
          }}
        />
      ) : (
        <Button kind="link" onClick={() => onChange([])}>
          Clear Filter
        </Button>
      )}
    </div>
  );
}

interface ConditionFormProps {
  columns: readonly Column[];
  first: Condition;
  onApply: (condition: Condition) => void;
  onCancel: () => void;
}

function ConditionForm({ columns, first, onApply, onCancel }: ConditionFormProps): JSX.Element {
  const [condition, setCondition] = useState(first);
  const { column, operator, value = '' } = condition;
  const form = useRef<HTMLDivElement>(null);
  useLayoutEffect(
    () => (form.current!.querySelector('input') ?? form.current!.querySelector('select'))?.focus(),
    [],
  );
  const apply = (): void =>
    onApply(takesValue(condition) ? { column, operator, value } : { column, operator });

  function onKeyDown({ key, target }: KeyboardEvent): void {
    if (key === 'Escape') onCancel();
    else if (key === 'Enter' && target instanceof HTMLInputElement) apply();
  }

  return (
    <div ref={form} class="filter-form" onKeyDown={onKeyDown}>
      <select
        aria-label="Column"
        value={column}
        onChange={(event) => setCondition({ ...condition, column: event.currentTarget.value })}
      >
        {columns.map(({ name }) => (
          <option value={name}>{name}</option>
        ))}
      </select>
      <select
        aria-label="Operator"
        value={operator}
        onChange={(event) =>
          setCondition({ ...condition, operator: OPERATORS[event.currentTarget.selectedIndex]! })
        }
      >
        {OPERATORS.map((other) => (
          <option value={other}>{operatorName(other)}</option>
        ))}
      </select>
      {takesValue(condition) && (
        <input
          aria-label="Value to compare with"
          placeholder="Value"
          spellcheck={false}
          value={value}
          onInput={(event) => setCondition({ ...condition, value: event.currentTarget.value })}
        />
      )}
      <Button kind="primary" onClick={apply}>
        Apply
      </Button>
      <IconButton icon="close" label="Cancel (Escape)" onClick={onCancel} />
    </div>
  );
}
