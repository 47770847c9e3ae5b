import type { CompareCalls, CompareOutputs, TrustedCompareCalls } from './compare.ts';
import type { DumpCalls } from './dump.ts';
import type { ExtractCalls, ExtractOutputs } from './extract.ts';
import type { HistoryCalls, TrustedHistoryCalls } from './history.ts';
import type { QueryCalls } from './query.ts';
import type { RowsCalls, RowsOutputs } from './rows.ts';
import type { SafeCopyCalls, SafeCopyOutputs, TrustedSafeCopyCalls } from './safe-copy.ts';
import type { ServeCalls } from './serve.ts';
import type { SubsetCalls, SubsetOutputs } from './subset.ts';
import type { TreeCalls } from './tree.ts';
import type { UndoCalls, UndoOutputs } from './undo.ts';
import type { RepairCalls, VerifyCalls } from './verify.ts';
import type { ViewsCalls, ViewsOutputs } from './views.ts';

// Each feature adds its interfaces here. A webview can reach `Calls` and `Outputs`, so they take no paths.

/** Questions about one open dump. */
export type Calls = DumpCalls &
  QueryCalls &
  RowsCalls &
  ViewsCalls &
  VerifyCalls &
  CompareCalls &
  HistoryCalls &
  SafeCopyCalls;

/** Bytes made from one open dump, each with its parameters. The extension decides where they go. */
export type Outputs = ExtractOutputs &
  RowsOutputs &
  ViewsOutputs &
  SubsetOutputs &
  CompareOutputs &
  UndoOutputs &
  SafeCopyOutputs;

/** Calls about one open dump that only the extension can make. */
export type TrustedCalls = TreeCalls &
  ServeCalls &
  ExtractCalls &
  SubsetCalls &
  RepairCalls &
  TrustedCompareCalls &
  TrustedHistoryCalls &
  UndoCalls &
  TrustedSafeCopyCalls;

export type OutputRequest = { [Name in keyof Outputs]: { name: Name; params: Outputs[Name] } }[keyof Outputs];
