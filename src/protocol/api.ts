import type { Engine } from '../core/base/engines.ts';
import type { Notice } from '../core/base/errors.ts';
import type { Age, ObjectChange } from '../core/base/results.ts';
import type {
  CompareRequest,
  DataLine,
  DataReport,
  DefinitionsRequest,
  Pairing,
  SchemaRequest,
} from './compare.ts';
import type { Definition } from './definition.ts';
import type { Diagram, DiagramChoices, DiagramRequest } from './diagram.ts';
import type { DumpAddress, EntryLabel } from './dump.ts';
import type { ExtractRequest, Selection } from './extract.ts';
import type { HistoryRow, Timeline } from './history.ts';
import type { LargeObjectListing, LargeObjectPreview } from './large-objects.ts';
import type { DataFigures, DumpFacts, TableListing } from './overview.ts';
import type { Profile, QueryOutcome, QueryTable, Vocabulary } from './query.ts';
import type {
  CellPosition,
  Column,
  FileFormat,
  FindRequest,
  Page,
  PageRequest,
  RowCount,
  RowSetKinds,
  RowSetSpec,
  RowsExport,
  TableChoice,
  TableFacts,
  TableFile,
  TableSet,
  ValueForm,
  ValuePiece,
} from './rows.ts';
import type { Call, Failure } from './rpc.ts';
import type { MaskChoices, MaskedColumn, MaskExample } from './safe-copy.ts';
import type { SearchFinding, SearchOutcome, SearchRequest } from './search-findings.ts';
import type { ArchiveStats, BlockFigures, StatisticsArgs } from './statistics.ts';
import type { SubsetCount, SubsetStart } from './subset.ts';
import type { Match, Target, TreeNode, TreeOrder, TreePath } from './tree.ts';
import type { UndoChoices, UndoPreview, UndoRequest, UndoRows } from './undo.ts';
import type { Check, EntryVerdict, FileVerdict, RepairChoice } from './verify.ts';

// All that an engine does with its dump. A webview can reach `Calls` and `Outputs`, so they take no paths.

type In<Params> = { set: RowSetSpec } & Params;

/** Questions that a webview or the extension can ask. */
export interface Calls {
  /** Finds the remaining entries of a plain dump. */
  'dump.load': Call<null, void>;
  /** Looks for the damage that shows without reading the data. The summary then has it. */
  'dump.check': Call<null, void>;
  /** Resolves the relations between tables in advance, so that the first click on one is quick. */
  'dump.prepare': Call<null, void>;
  'dump.label': Call<{ entry: number }, EntryLabel>;
  /** Finds an entry again in a file that has changed, where ids may differ. */
  'dump.find': Call<EntryLabel, number | null>;

  'overview.facts': Call<null, DumpFacts>;
  'overview.tables': Call<null, TableListing[]>;
  /**
   * Sends what is known already, then finds sizes, then counts rows: of all tables, or of as many small ones as
   * is cheap. It gives the stored bytes left uncounted.
   */
  'overview.measure': Call<{ all: boolean }, { uncountedBytes: number }, DataFigures[]>;

  'definition.get': Call<{ entry: number }, Definition>;

  'rows.tables': Call<null, TableChoice[]>;
  /** Of the table that an entry is or belongs to. */
  'rows.table': Call<{ entry: number }, TableFacts | null>;
  /** A file name for each table that has rows in part of the dump. */
  'rows.files': Call<{ selection: Selection; format: FileFormat }, TableFile[]>;
  /** The rows of an entry's table, if it has any. It can be asked along with `rows.table`, and may have to read data. */
  'rows.open': Call<{ entry: number; withChildren?: boolean }, { set: TableSet; columns: Column[] } | null>;
  'rows.columns': Call<{ set: RowSetSpec }, Column[]>;
  'rows.page': Call<In<PageRequest>, Page>;
  /** Sends the count so far as it goes. It resumes after a stop. */
  'rows.count': Call<{ set: RowSetSpec }, RowCount, { rows: number; final: boolean }>;
  /** Wraps around, so that `from` is tried last. */
  'rows.find': Call<In<FindRequest>, CellPosition | null>;
  /** Whole values, to filter by. */
  'rows.cells': Call<In<{ row: number; columns: string[] }>, (string | null)[]>;
  'rows.value': Call<In<CellPosition & { form?: ValueForm; piece: number }>, ValuePiece | null>;

  'search.run': Call<SearchRequest, SearchOutcome, SearchFinding[]>;

  /** Starts DuckDB, which holds every result, or fails with the reason. Gives the memory limit in MiB. */
  'query.start': Call<null, { memory: number }>;
  /** The one that the dump names, if any. */
  'query.timeZone': Call<null, string | null>;
  /** For completion. */
  'query.tables': Call<null, QueryTable[]>;
  /** It starts that engine, which is then ready for the first query. */
  'query.vocabulary': Call<{ engine: Engine }, Vocabulary>;
  /** The rows are then those of the row set of that name. */
  'query.run': Call<RowSetKinds['query'], QueryOutcome>;
  'query.profile': Call<{ set: RowSetSpec; column: number }, Profile & { notices: Notice[] }>;

  'diagram.choices': Call<{ entry?: number }, DiagramChoices>;
  'diagram.layout': Call<DiagramRequest, Diagram>;

  /** Finds the objects, going on from where it last stopped. Parts and result say how many are known. */
  'largeObjects.list': Call<null, { count: number; failures: Failure[] }, number>;
  /** Sends the OIDs at once, and again with their sizes as it reads them. */
  'largeObjects.page': Call<{ start: number; count: number }, void, LargeObjectListing[]>;
  'largeObjects.find': Call<{ oid: number }, number | null>;
  /** Sends the preview, then reads on to the end for the size and the checksum. */
  'largeObjects.preview': Call<{ index: number }, { size: number }, LargeObjectPreview>;

  /**
   * Lists the blocks in file order, then sends each again as it is placed and as it is measured. Unless
   * `decode` insists, a large dump is not decoded for its raw sizes.
   */
  'statistics.measure': Call<
    StatisticsArgs & { decode: boolean },
    ArchiveStats,
    { blocks: BlockFigures[]; totals: ArchiveStats }
  >;

  /** Sends each verdict as it is reached. */
  'verify.run': Call<null, FileVerdict, EntryVerdict[]>;
  /** Follows a run. */
  'verify.trialRestore': Call<null, Check[]>;

  'compare.pairing': Call<null, Pairing | null>;
  'compare.schema': Call<SchemaRequest, { changes: ObjectChange[]; notices: Notice[] }>;
  /** Sends each difference as it is found. The rows of an earlier run are gone. */
  'compare.data': Call<CompareRequest, DataReport, DataLine[]>;

  /** The one that was read last. */
  'history.timeline': Call<null, Timeline | null>;

  'mask.suggest': Call<null, MaskedColumn[]>;
  /** By column. It fails if a choice cannot work. */
  'mask.preview': Call<MaskChoices, Record<string, MaskExample>>;
}

/** Calls that only the extension can make. */
export interface TrustedCalls {
  'tree.children': Call<{ order: TreeOrder; path: TreePath }, TreeNode[]>;
  /** The nodes that lead down to an entry. */
  'tree.locate': Call<{ order: TreeOrder; entry: number }, TreeNode[]>;
  /** What some nodes stand for. */
  'tree.selection': Call<{ order: TreeOrder; paths: TreePath[] }, Selection>;
  /** A short name for a selection; null for the whole dump. */
  'tree.name': Call<Selection, string | null>;
  'tree.target': Call<{ entry: number }, Target>;
  /** The best matches by name, id or data file name, and how many there are in all. */
  'tree.search': Call<{ text: string; limit: number }, { matches: Match[]; total: number }>;

  /** The name of the one table that is chosen, as in SQL. */
  'extract.tableName': Call<Selection, string | null>;
  /** The child tables that would come with `withChildren`. */
  'extract.omittedChildren': Call<ExtractRequest, string[]>;
  /** The foreign keys that would be left out, and the tables that would come with `withReferenced`. */
  'extract.omittedKeys': Call<ExtractRequest, { keys: string[]; tables: string[] }>;
  /** With `needsList`, flags cannot say it exactly, and the command names a list file at `listPath`. */
  'extract.restoreCommand': Call<
    { request: ExtractRequest; listPath?: string },
    { command: string; needsList: boolean }
  >;

  /** The table that an entry is or belongs to, and a column that tells its rows apart. */
  'subset.table': Call<{ entry: number }, { id: number; name: string; keyColumn?: string }>;
  /** Checks a condition as `--where` takes it, and gives what the user should know about it. */
  'subset.condition': Call<{ table: number; text: string }, Notice[]>;
  'subset.count': Call<SubsetStart, { counts: SubsetCount[]; notices: Notice[] }>;

  'undo.choices': Call<UndoRows, UndoChoices>;
  /** Fails unless the text is one condition. */
  'undo.condition': Call<{ text: string }, void>;
  'undo.preview': Call<UndoRequest, UndoPreview>;

  /** Opens the other dump in this engine, in place of an earlier one. Times settle the order where dates do not. */
  'compare.open': Call<
    DumpAddress & { fileName: string; member?: string; modified: Record<'own' | 'other', number> },
    void
  >;
  'compare.definitions': Call<
    DefinitionsRequest,
    { name: string; files: Record<Age, string>; sql: Record<Age, string> }
  >;

  /** Names the row, and fails if it has no key by which other dumps could be searched. */
  'history.row': Call<HistoryRow, string>;
  /** Follows it through the editor's own dump and these. Those without a date go by the time of their files. */
  'history.read': Call<
    HistoryRow & { modified: number; others: (DumpAddress & { fileName: string; modified: number })[] },
    void
  >;

  /** Follows a run, and compares its row counts with those of an earlier dump or report. */
  'verify.against': Call<DumpAddress, Check[]>;
  'repair.write': Call<
    RepairChoice & { path: string; protect: string[] },
    { size: number; changes: string[]; verified: boolean }
  >;

  'mask.check': Call<{ rules: string }, void>;
  'mask.write': Call<{ rules: string; secret?: string; path: string; protect: string[] }, string[]>;

  /** Sends the URL once clients can connect, and serves them until it is cancelled. */
  'serve.run': Call<{ port: number }, null, { url: string }>;
}

/** Bytes made from the dump, each with its parameters. The extension decides where they go. */
export interface Outputs {
  'extract.sql': ExtractRequest;
  'extract.restoreList': ExtractRequest;
  'rows.export': RowsExport;
  /** One value: the bytes of a `bytea`, unless text is wanted. */
  'rows.value': In<CellPosition>;
  /** Every match, as CSV for a spreadsheet. */
  'search.matches': SearchRequest;
  'diagram.svg': DiagramRequest;
  'diagram.mermaid': DiagramRequest;
  'largeObjects.bytes': { index: number };
  'subset.sql': { start: SubsetStart; dataOnly: boolean };
  'undo.sql': { request: UndoRequest; dryRun: boolean; noTriggers: boolean };
  'compare.sql': { run: number };
  'mask.rules': MaskChoices;
}

export type OutputRequest = { [Name in keyof Outputs]: { name: Name; params: Outputs[Name] } }[keyof Outputs];
