import type { Progress } from '../core/base/job.ts';
import type { OutputRequest } from './api.ts';
import type { DefinitionsRequest } from './compare.ts';
import type { DumpSummary } from './dump.ts';
import type { Selection } from './extract.ts';
import type { HistoryRow } from './history.ts';
import type { Call, Failure } from './rpc.ts';
import type { MaskChoices, SafeCopyReport } from './safe-copy.ts';
import type { SubsetStart } from './subset.ts';
import type { Target, ViewName } from './tree.ts';
import type { UndoSubject } from './undo.ts';
import type { Check, RepairChoice } from './verify.ts';

// The channel between a dump's webview and the extension.

/** A position in the navigation history. */
export interface Place {
  view: ViewName;
  entry?: number;
  /** JSON that only the view understands, such as a row to show. Its protocol file gives the type. */
  args?: object;
}

export type EditorState =
  | { status: 'opening'; fileName: string; progress?: Progress }
  | { status: 'failed'; fileName: string; failure: Failure; canOpenAsText: boolean }
  | {
      status: 'open';
      /** Differs each time the dump is opened: all that a view has fetched is then out of date. */
      session: number;
      /** Differs when the file does. */
      fingerprint: string;
      summary: DumpSummary;
    };

export type Destination = 'file' | 'editor' | 'clipboard';

export interface Delivery {
  output: OutputRequest;
  /** The user is asked when there are several. */
  to: Destination | Destination[];
  /** Names the job and the dialog, such as "Export public.orders". */
  title: string;
  /** A suggestion for the save dialog, with its extension. It is made safe, and is never a path. */
  fileName: string;
  /** The language of the editor, such as `sql`. */
  language?: string;
  /** Whether the output heeds `salvage`, so that it is worth offering after damage. */
  canSalvage?: boolean;
}

/** A request passed on to the engine's `Calls`. */
export interface Relayed {
  method: string;
  params: unknown;
  /** Has lower priority than calls for what is on screen. */
  background?: boolean;
  /** The user did not ask for it, so it is stopped before it has fetched much from a server. */
  unasked?: boolean;
}

/** How a file is read, as far as a view may choose. */
export interface ReadingChoices {
  assumeComplete?: boolean;
  asWritten?: boolean;
  allowSpill?: boolean;
}

/** What the extension does for a webview. The dump is implied, and nothing here names a path or a command. */
export interface HostCalls {
  relay: Call<Relayed, unknown, unknown>;
  copy: Call<{ text: string }, void>;
  /** Shows progress and errors itself. False if it did not finish. */
  deliver: Call<Delivery, boolean>;
  /** Asks what to extract and where to. */
  extractSql: Call<Selection, void>;
  /** Shows how many rows are related to these, and asks in what form and where to. */
  extractRelated: Call<SubsetStart, void>;
  /** Asks what happened to these rows, shows the counts, and asks in what form and where to. */
  undo: Call<UndoSubject, void>;
  /** Asks for other dumps, and shows the row's timeline in them. */
  rowHistory: Call<HistoryRow, void>;
  /** Asks where to write a repaired copy. */
  repair: Call<RepairChoice, void>;
  /** A quick pick. Gives the index of the choice. */
  pick: Call<{ title: string; items: { label: string; description?: string }[] }, number | null>;
  notify: Call<{ level: 'info' | 'warning' | 'error'; message: string }, void>;
  rememberQuery: Call<{ sql: string }, void>;
  /** Offers the queries that were remembered. */
  pickQuery: Call<null, string | null>;
  openQuerySettings: Call<null, void>;
  goToObject: Call<null, void>;
  /** Without a member, a wrapper that holds several dumps asks again. */
  reopen: Call<{ member?: string }, void>;
  /** If the dump has changed on disk, opens it again and goes to this place. Gives whether it did. */
  reopenIfChanged: Call<Place, boolean>;
  /** Reads the file again in another way. */
  reopenWith: Call<ReadingChoices, void>;
  /** Asks for what an encrypted dump needs, and opens it again. */
  unlock: Call<'identity' | 'passphrase', void>;
  reopenWithEncoding: Call<null, void>;
  /** Asks for the dump to compare this one with. */
  compareWith: Call<null, void>;
  /** Asks for an earlier dump or report, and compares the row counts of the last verification with it. */
  verifyAgainst: Call<null, { fileName: string; checks: Check[] } | null>;
  showDefinitionDiff: Call<DefinitionsRequest, void>;
  saveMaskRules: Call<MaskChoices, void>;
  /** Saves the rules, or with null asks for a file of them, and then asks where the copy goes. Null if the user leaves. */
  makeSafeCopy: Call<MaskChoices | null, SafeCopyReport | null>;
  stopOpening: Call<null, void>;
  openAsText: Call<null, void>;
}

export interface HostSide {
  calls: HostCalls;
  events: {
    state: EditorState;
    navigate: Place;
    /** The user chose an entry. The tab that they last chose is kept if it can show it. */
    select: Target;
    /** A `dumpscope.view.*` command ran, named here without that prefix, with its `data-vscode-context`. */
    command: { name: string; context: Record<string, unknown> };
  };
}

export interface WebviewSide {
  calls: Record<never, never>;
  events: {
    /** The page has loaded, or loaded again. */
    ready: null;
    moved: Place;
  };
}
