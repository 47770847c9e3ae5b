// A page that holds only a grid, over a made-up table that no dump in the tests could be.
import { createRef, render } from 'preact';
import { GridModel } from '../../src/webview/grid/grid-model.ts';
import { Grid } from '../../src/webview/grid/grid.tsx';

const ROWS = 1_000_000_000;
const list = (first, length) => Array.from({ length: Math.max(0, length) }, (_, at) => first + at);

const grid = new GridModel(
  list(1, 1600).map((number) => ({ name: `c${number}`, type: 'text', kind: 'text' })),
);
grid.setSource(async ({ start, count, firstColumn, columns }) => ({
  rows: list(start + 1, Math.min(count, ROWS - start)).map((row) =>
    list(firstColumn + 1, Math.min(columns, 1600 - firstColumn)).map((column) => `${row}:${column}`),
  ),
}));
grid.setRowCount(ROWS);
Object.assign(globalThis, { grid });

const { body } = globalThis.document;
Object.assign(body.style, { display: 'flex', height: '100vh', margin: 0 });
render(<Grid grid={grid} element={createRef()} label="Rows" counted menu="{}" onOpen={() => {}} />, body);
