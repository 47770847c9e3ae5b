import type { DumpCalls } from './dump.ts';
import type { ExtractOutputs } from './extract.ts';
import type { RowsCalls, RowsOutputs } from './rows.ts';
import type { ViewsCalls, ViewsOutputs } from './views.ts';

// Each feature adds its interfaces here. A webview can reach all of them, so none may take a path.

/** Questions about one open dump. */
export type Calls = DumpCalls & RowsCalls & ViewsCalls;

/** Bytes made from one open dump, each with its parameters. The extension decides where they go. */
export type Outputs = ExtractOutputs & RowsOutputs & ViewsOutputs;

export type OutputRequest = { [Name in keyof Outputs]: { name: Name; params: Outputs[Name] } }[keyof Outputs];
