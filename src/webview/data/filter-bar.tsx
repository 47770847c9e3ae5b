import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { OPERATORS, type Column, type ColumnTest, type Condition } from '../../protocol/rows.ts';
import { Button, IconButton, LinkButton } from '../components/button.tsx';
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

const MAX_CHIP_TEXT = 200;

const operatorName = (operator: string): string => (operator === '~' ? 'contains' : operator);
const takesValue = ({ operator }: ColumnTest): boolean => !operator.startsWith('is ');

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
            <ConditionText condition={condition} />
          </button>
          <IconButton
            icon="close"
            label={`Remove the Condition${typeof condition === 'string' ? '' : ` on ${condition.column}`}`}
            onClick={() => onChange(where.toSpliced(at, 1))}
          />
        </span>
      ))}
      {draft ? (
        <ConditionForm
          key={JSON.stringify(draft)}
          columns={columns}
          first={draft.condition}
          onCancel={() => onDraft(undefined)}
          onApply={(condition) => {
            onDraft(undefined);
            onChange(
              condition === '' ? where.toSpliced(draft.at, 1) : where.toSpliced(draft.at, 1, condition),
            );
          }}
        />
      ) : (
        <LinkButton onClick={() => onChange([])}>Clear Filter</LinkButton>
      )}
    </div>
  );
}

function ConditionText({ condition }: { condition: Condition }): JSX.Element {
  if (typeof condition === 'string') {
    return (
      <span class="mono">
        <CellText cell={condition.slice(0, MAX_CHIP_TEXT)} />
      </span>
    );
  }
  return (
    <>
      <CellText cell={condition.column} /> <span class="muted">{operatorName(condition.operator)}</span>{' '}
      <span class="mono">
        {takesValue(condition) && <CellText cell={condition.value?.slice(0, MAX_CHIP_TEXT) ?? ''} />}
      </span>
    </>
  );
}

interface ConditionFormProps {
  columns: readonly Column[];
  first: Condition;
  onApply: (condition: Condition) => void;
  onCancel: () => void;
}

/** One column's test, or any condition in SQL. Each keeps what was typed while the other is shown. */
function ConditionForm({ columns, first, onApply, onCancel }: ConditionFormProps): JSX.Element {
  const [isSql, setIsSql] = useState(typeof first === 'string');
  const [sql, setSql] = useState(typeof first === 'string' ? first : '');
  const [test, setTest] = useState<ColumnTest>(
    typeof first === 'string' ? { column: columns[0]?.name ?? '', operator: '=' } : first,
  );
  const form = useRef<HTMLDivElement>(null);
  useLayoutEffect(
    () => (form.current!.querySelector('input') ?? form.current!.querySelector('select'))?.focus(),
    [isSql],
  );

  function apply(): void {
    const { column, operator, value = '' } = test;
    onApply(isSql ? sql.trim() : takesValue(test) ? { column, operator, value } : { column, operator });
  }

  function onKeyDown({ key, target }: KeyboardEvent): void {
    if (key === 'Escape') onCancel();
    else if (key === 'Enter' && target instanceof HTMLInputElement) apply();
  }

  return (
    <div ref={form} class={isSql ? 'filter-form filter-sql' : 'filter-form'} onKeyDown={onKeyDown}>
      {isSql ? (
        <input
          class="mono"
          aria-label="SQL condition"
          placeholder="SQL condition, such as: id in (1, 2) or name ilike 'a%'"
          spellcheck={false}
          value={sql}
          onInput={(event) => setSql(event.currentTarget.value)}
        />
      ) : (
        <TestFields columns={columns} test={test} onChange={setTest} />
      )}
      <Button kind="primary" onClick={apply}>
        Apply
      </Button>
      <LinkButton onClick={() => setIsSql(!isSql)}>{isSql ? 'Pick a Column' : 'Write SQL'}</LinkButton>
      <IconButton icon="close" label="Cancel (Escape)" onClick={onCancel} />
    </div>
  );
}

interface TestFieldsProps {
  columns: readonly Column[];
  test: ColumnTest;
  onChange: (test: ColumnTest) => void;
}

function TestFields({ columns, test, onChange }: TestFieldsProps): JSX.Element {
  return (
    <>
      <select
        aria-label="Column"
        value={test.column}
        onChange={(event) => onChange({ ...test, column: event.currentTarget.value })}
      >
        {columns.map(({ name }) => (
          <option value={name}>{name}</option>
        ))}
      </select>
      <select
        aria-label="Operator"
        value={test.operator}
        onChange={(event) => onChange({ ...test, operator: OPERATORS[event.currentTarget.selectedIndex]! })}
      >
        {OPERATORS.map((other) => (
          <option value={other}>{operatorName(other)}</option>
        ))}
      </select>
      {takesValue(test) && (
        <input
          aria-label="Value to compare with"
          placeholder="Value"
          spellcheck={false}
          value={test.value ?? ''}
          onInput={(event) => onChange({ ...test, value: event.currentTarget.value })}
        />
      )}
    </>
  );
}
