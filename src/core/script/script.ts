import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { encodeRaw, UTF8 } from '../base/encoding.ts';
import { throwIfCancelled, type Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';
import { formatCreated, formatMoment, oneLine } from './comments.ts';
import { DataWriter } from './data.ts';
import { DefinitionWriter } from './definitions.ts';
import { creatingSchemas, inSequence, type Edit } from './edits.ts';
import { isAnnotation, isDatabase, isPrivilege, isStatistics } from './entry-types.ts';
import { checkOptions, type ScriptOptions } from './options.ts';
import { DataProgress } from './progress.ts';
import { RestoreSession, settingsOf } from './restore-session.ts';
import { DATA, DEFINITION, select, STATISTICS, type Choice } from './selection.ts';
import { connectCommand } from './statements.ts';
import { asUtf8 } from './utf8.ts';

const KEY_LENGTH = 63;
const KEY_CHARACTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';

/** What `pg_restore -f -` writes. Damage is thrown after the text that came before it. */
export async function* writeScript(archive: Archive, options: ScriptOptions, job: Job = {}): ByteStream {
  checkOptions(options);
  options = { ...options, restrictKey: options.restrictKey ?? randomKey() };
  const edit = inSequence(await editsOf(archive, options, job));
  if (archive.script) {
    const { writePlainScript } = await import('./plain-script.ts');
    yield* writePlainScript(archive.script, options, edit, job);
  } else {
    await archive.load(job);
    const choices = select(archive, options, job).filter((choice) => {
      const edited = edit.apply(choice.entry);
      return edited && (choice.entry = edited);
    });
    const script = new ScriptWriter(archive, options, job).write(choices);
    const converts = options.utf8 && archive.encoding !== UTF8;
    yield* converts ? asUtf8(script, archive.encoding, job) : script;
  }
  edit.finish();
  const isNarrowed =
    options.list ?? options.tables?.length ?? options.schemas?.length ?? options.excludedSchemas?.length;
  if (
    isNarrowed &&
    archive.entries.some((entry) => entry.type === 'EXTENSION' && entry.name === 'timescaledb')
  )
    await (await import('./hypertables.ts')).noteHypertables(archive, options, job);
}

/** Each is loaded only when it is asked for. */
async function editsOf(archive: Archive, options: ScriptOptions, job: Job): Promise<Edit[]> {
  const {
    excludedExtensions,
    excludedTableData,
    targetVersion,
    renamedSchemas = {},
    edits: further = [],
  } = options;
  const renames = new Map(Object.entries(renamedSchemas));
  const edits: Edit[] = [];
  if (excludedExtensions?.length)
    edits.push((await import('./exclusions.ts')).withoutExtensions(archive, excludedExtensions, job));
  if (excludedTableData?.length)
    edits.push((await import('./exclusions.ts')).withoutTableData(archive, excludedTableData, job));
  if (targetVersion)
    edits.push(new (await import('./target-version.ts')).TargetVersion(archive, targetVersion, job));
  edits.push(...further);
  if (renames.size > 0) {
    edits.push((await import('./rename.ts')).renamingSchemas(archive, renames, job));
    edits.push(creatingSchemas((schema) => [...renames.values()].includes(schema)));
  }
  return edits;
}

/** psql obeys no backslash command until it sees this key again, so the dump must not be able to guess it. */
function randomKey(): string {
  const numbers = crypto.getRandomValues(new Uint32Array(KEY_LENGTH));
  return Array.from(numbers, (number) => KEY_CHARACTERS[number % KEY_CHARACTERS.length]).join('');
}

/**
 * Privileges wait for all objects, as they may take away the right to create them. What runs code of the
 * dump's own waits for the privileges.
 */
function passOf(entry: Entry): number {
  const { type } = entry;
  if (isPrivilege(type)) return 1;
  const last =
    type === 'EVENT TRIGGER' ||
    type === 'MATERIALIZED VIEW DATA' ||
    (isAnnotation(type) && entry.tagStartsWith('EVENT TRIGGER ')) ||
    (isStatistics(type) && entry.section === 'post-data');
  return last ? 2 : 0;
}

class ScriptWriter {
  private readonly session: RestoreSession;
  private readonly progress: DataProgress;
  private readonly definitions: DefinitionWriter;
  private readonly data: DataWriter;

  constructor(
    private readonly archive: Archive,
    private readonly options: ScriptOptions,
    private readonly job: Job,
  ) {
    this.session = new RestoreSession(settingsOf(archive.entries, archive.encoding), options);
    this.progress = new DataProgress(archive, job);
    this.definitions = new DefinitionWriter(archive, this.session, options);
    this.data = new DataWriter(archive, this.session, options, this.progress, job);
  }

  async *write(choices: readonly Choice[]): ByteStream {
    const problems = [...this.archive.problems];
    try {
      this.writeOpening();
      if (this.options.clean) this.writeDrops(choices);
      yield* this.writeEntries(choices);
      for (const problem of problems) this.data.lose(problem, 'Entries may be missing.');
      this.data.writeLosses();
      const { verbose, zoneName } = this.options;
      this.session.writeClosing(verbose ? `-- Completed on ${formatMoment(new Date(), zoneName)}\n\n` : '');
    } catch (error) {
      yield this.session.take();
      throw error;
    } finally {
      await this.progress.ahead.close();
    }
    yield this.session.take();
  }

  private writeOpening(): void {
    const { session, options } = this;
    const { serverVersion, dumpVersion, created } = this.archive.header;
    const fact = (label: string, value: string | undefined): string =>
      value === undefined ? '' : `-- ${label} ${oneLine(encodeRaw(value, this.archive.encoding))}\n`;
    session.writeOpening();
    session.write(fact('Dumped from database version', serverVersion));
    session.write(`${fact('Dumped by pg_dump version', dumpVersion)}\n`);
    if (options.verbose && created)
      session.write(`-- Started on ${formatCreated(created, options.zoneName)}\n\n`);
    if (options.singleTransaction) session.begin('\n');
    session.start();
  }

  private writeDrops(choices: readonly Choice[]): void {
    for (const { entry, parts } of choices.toReversed()) {
      // Dropping the database drops all that is in it.
      if (this.options.create && !isDatabase(entry.type)) continue;
      if (parts !== STATISTICS) this.definitions.writeDrop(entry);
    }
    this.session.forgetSchema();
  }

  private async *writeEntries(choices: readonly Choice[]): ByteStream {
    const { session, options, definitions } = this;
    const dataOnly = options.noSchema || !choices.some(({ parts }) => parts & DEFINITION);
    const withData = choices
      .filter(({ entry, parts }) => parts & DATA && entry.hasData)
      .map(({ entry }) => entry);
    await this.progress.expect(withData);
    if (!options.tableData) await this.progress.ahead.expect(withData);
    const passes: Choice[][] = [[], [], []];
    for (const choice of choices) passes[passOf(choice.entry)]!.push(choice);

    for (const { entry, parts } of passes.flat()) {
      throwIfCancelled(this.job);
      if (parts & DEFINITION) this.writeDefinition(entry);
      if (parts & STATISTICS) definitions.write(entry, 'Statistics for ');
      if (parts & DATA) definitions.write(entry, entry.hasData ? 'Data for ' : '');
      if (parts & DATA && entry.hasData) yield* this.data.write(entry, dataOnly && !!options.disableTriggers);
      session.endAction();
      if (session.full) yield session.take();
    }
  }

  private writeDefinition(entry: Entry): void {
    const { session } = this;
    if (!isDatabase(entry.type)) return this.definitions.write(entry, '');
    if (this.options.transactionSize) session.write('COMMIT;\n\n');
    this.definitions.write(entry, '');
    // A database's own settings, too, take effect only in a new connection.
    session.writeCommand(connectCommand(entry.raw('tag') ?? '', entry));
    session.start();
  }
}
