import type { JSX } from 'preact';
import { printable } from '../../core/base/printable.ts';
import type { Diagram, DiagramBox } from '../../protocol/diagram.ts';
import { menuContext } from '../app/menus.ts';
import { Icon } from '../components/icon.tsx';

interface TableBoxProps {
  box: DiagramBox;
  metrics: Diagram['metrics'];
  /** The table whose neighbours are shown. */
  central: boolean;
  onOpen: () => void;
  onShowNeighbours: () => void;
  onAttention: (has: boolean) => void;
  onKeyboardFocus: () => void;
}

export function TableBox(props: TableBoxProps): JSX.Element {
  const { id, name, title, lines, x, y, width, height } = props.box;
  const { headerHeight, lineHeight, indent, padding } = props.metrics;
  const attend = (has: boolean) => () => props.onAttention(has);
  return (
    <div
      class={`table-box${props.central ? ' central' : ''}`}
      style={{ left: x, top: y, width, height }}
      role="group"
      aria-label={printable(name)}
      data-vscode-context={menuContext('entry', { entry: id })}
      onPointerEnter={attend(true)}
      onPointerLeave={attend(false)}
      onFocusIn={(event) => {
        props.onAttention(true);
        if ((event.target as Element).matches(':focus-visible')) props.onKeyboardFocus();
      }}
      onFocusOut={attend(false)}
    >
      <div class="table-box-title" style={{ height: headerHeight }}>
        <button
          type="button"
          class="ellipsis"
          style={{ paddingLeft: padding }}
          title={`Show the rows of ${printable(name)}`}
          onClick={props.onOpen}
        >
          {title}
        </button>
        <button
          type="button"
          class="show-neighbours"
          title="Show Neighbours"
          aria-label={`Show the neighbours of ${printable(name)}`}
          onClick={props.onShowNeighbours}
        >
          <Icon name="type-hierarchy" />
        </button>
      </div>
      {lines.map(({ label, detail, y: middle, column }) => (
        <div
          class="table-box-line"
          style={{
            top: middle - lineHeight / 2,
            height: lineHeight,
            padding: `0 ${padding}px 0 ${indent}px`,
          }}
        >
          {column?.primary ? (
            <Icon name="key" label="Primary key" />
          ) : (
            column?.foreign && <Icon name="arrow-right" label="Foreign key" />
          )}
          <span class={column ? 'ellipsis' : 'muted'}>{label}</span>
          <span class="muted">{detail}</span>
        </div>
      ))}
    </div>
  );
}
