import { indexOf, fromRaw, KiB, startsWith, toRaw } from '../base/bytes.ts';
import { DumpError, isDamage } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { DumpChoice } from '../base/open-options.ts';
import { sniffCodec, sniffWrapper } from '../codec/sniff.ts';
import { subfolder, type Folder } from '../io/folder.ts';
import { readAt, type ByteSource } from '../io/source.ts';
import { isTarHeader, TarFolder } from '../io/tar-folder.ts';
import type { Archive, ArchiveContext } from './archive.ts';
import { openCustomArchive } from './custom/custom-archive.ts';
import { NEAR_THE_END, type Dump } from './dump.ts';
import { openFolderArchive, TOC_FILE } from './folder/folder-archive.ts';
import { findStored } from './folder/stored-files.ts';
import { MAGIC } from './header.ts';
import { Layers } from './wrappers/layers.ts';
import {
  dropPrefix,
  prefixLengthOf,
  recoverText,
  undoTerminal,
  wentThroughTerminal,
} from './wrappers/mangled.ts';
import { firstMemberAt } from './wrappers/zip-folder.ts';

const HEAD = 64 * KiB;
const REPLACEMENT_CHARACTER = fromRaw('\xef\xbf\xbd');

// A sound archive needs none of these, and a command's start-up counts.
const foreign = (): Promise<typeof import('./wrappers/foreign.ts')> => import('./wrappers/foreign.ts');
const encrypted = (): Promise<typeof import('./wrappers/encrypted.ts')> => import('./wrappers/encrypted.ts');
const xz = (): Promise<typeof import('../codec/xz.ts')> => import('../codec/xz.ts');
const bzip2 = (): Promise<typeof import('../codec/bzip2.ts')> => import('../codec/bzip2.ts');
const members = (): Promise<typeof import('./wrappers/choose-member.ts')> =>
  import('./wrappers/choose-member.ts');
const plain = (): Promise<typeof import('./plain/plain-archive.ts')> => import('./plain/plain-archive.ts');

/** Tells wrappers and format by content, never by name. The dump owns `input` from here on. */
export async function openDump(
  input: ByteSource | Folder,
  context: ArchiveContext,
  choice: DumpChoice = {},
  job: Job = {},
): Promise<Dump> {
  const layers = new Layers(context);
  layers.hold(input);
  try {
    const opener = new Opener(layers, { ...choice }, job);
    const archive = await ('kind' in input ? opener.openDirectory(input) : opener.openFile(input));
    return {
      archive,
      wrappers: layers.wrappers,
      notices: layers.notices,
      checkWrappers: (mostBytes, checkJob = {}) => layers.check(mostBytes, checkJob),
      close: () => archive.close().finally(() => layers.close()),
    };
  } catch (error) {
    await layers.close();
    throw error;
  }
}

/** pg_dump's own tar starts with the TOC, and gives every file user 04000 and group 02000. */
function isTarArchive(head: Uint8Array): boolean {
  return startsWith(head, `${TOC_FILE}\0`) && /^0*4000\D+0*2000\D/.test(toRaw(head, 108, 124));
}

/** Takes off one wrapper at a time, until it comes to a dump. */
class Opener {
  constructor(
    private readonly layers: Layers,
    private readonly choice: DumpChoice,
    private readonly job: Job,
  ) {}

  /** The user's command comes before any look at the file. */
  async openFile(file: ByteSource): Promise<Archive> {
    const { layers } = this;
    const via = layers.context.decryptor?.via;
    if (!via) return this.open(file);
    layers.noteEncryption();
    return this.open(layers.filter(file, { kind: 'command' }, via)).catch(async (error: unknown) => {
      if (!(error instanceof DumpError) || error.code !== 'not-a-dump') throw error;
      // With a wrong key, openssl writes noise, and fails only at the end.
      await layers.check(NEAR_THE_END, this.job);
      const message = `The command did not turn the file into a dump. ${error.message}`;
      throw new DumpError(error.code, message, { hint: 'Check its key and its options.' });
    });
  }

  private async open(source: ByteSource): Promise<Archive> {
    const { layers } = this;
    const head = await readAt(source, 0, HEAD);
    const codec = sniffCodec(head);
    const isCustom = startsWith(head, MAGIC);
    const mayBeMangled =
      isCustom || isTarArchive(head) || (codec === 'gzip' && !toRaw(head).includes('--\r\n'));

    if (mayBeMangled && !this.isInside('terminal') && wentThroughTerminal(head))
      return this.open(undoTerminal(layers, source));
    if (isCustom) return this.openCustom(source, head);
    if (codec === 'gzip' || codec === 'lz4' || codec === 'zstd')
      return this.open(layers.decompress(source, codec));
    const wrapper = sniffWrapper(head);
    const { decryptor } = layers.context;
    if (wrapper === 'xz') {
      const { decodeXz, hasNoCheck } = await xz();
      return this.open(
        layers.filter(source, { kind: wrapper, unchecked: hasNoCheck(head) || undefined }, decodeXz),
      );
    }
    if (wrapper === 'bzip2')
      return this.open(layers.filter(source, { kind: wrapper }, (await bzip2()).decodeBzip2));
    if (wrapper && decryptor)
      return this.open(await (await encrypted()).decrypt(layers, wrapper, source, head, decryptor, this.job));
    if (isTarHeader(head)) return this.openTar(source, head);
    if (firstMemberAt(head) !== undefined)
      return this.openMember(await layers.openZip(source, this.job), 'random');
    if (/^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)PGDMP/.test(toRaw(head, 0, 16).replaceAll('\0', '')))
      throw (await foreign()).ruinedByPowerShell();
    const prefixLength = prefixLengthOf(head);
    if (prefixLength > 0) return this.open(dropPrefix(layers, source, head.subarray(0, prefixLength)));
    return this.openText(source, head);
  }

  async openDirectory(folder: Folder): Promise<Archive> {
    if (this.layers.context.decryptor?.via && this.layers.wrappers.length === 0)
      throw new DumpError('usage', '--via takes one file, and this is a folder.');
    if (!(await findStored(folder, TOC_FILE, this.job))) {
      const names = [];
      for await (const { name } of folder.members(this.job)) names.push(name);
      const baseBackup = (await foreign()).baseBackupKind(names);
      if (baseBackup) throw baseBackup;
    }
    return this.checked(await openFolderArchive(folder, 'directory', this.layers.context, this.job));
  }

  private isInside(kind: string): boolean {
    return this.layers.wrappers.at(-1)?.kind === kind;
  }

  private async openCustom(source: ByteSource, head: Uint8Array): Promise<Archive> {
    const prefixLength = this.layers.wrappers.findLast(({ kind }) => kind === 'prefix')?.length;
    const refuseIfRuined = async (): Promise<void> => {
      if (indexOf(head, REPLACEMENT_CHARACTER) >= 0) throw (await foreign()).ruinedAsUtf8();
    };
    try {
      const archive = await openCustomArchive(source, this.layers.context, { prefixLength }, this.job);
      if (archive.problems.some(({ code }) => code === 'corrupt')) await refuseIfRuined();
      return this.checked(archive);
    } catch (error) {
      if (isDamage(error)) await refuseIfRuined();
      throw error;
    }
  }

  private async openTar(source: ByteSource, head: Uint8Array): Promise<Archive> {
    const { layers, job } = this;
    let folder = new TarFolder(source);
    if (isTarArchive(head))
      return this.checked(await openFolderArchive(layers.hold(folder), 'tar', layers.context, job));
    // The files of a packed directory come in any order, and a pipe cannot go back for one.
    if (source.access === 'once' && (await (await members()).startsWithDirectoryDump(folder, job))) {
      source = await layers.spool(source, job);
      folder = new TarFolder(source);
    }
    return this.openMember(layers.hold(folder), source.access);
  }

  private async openMember(folder: Folder, access: ByteSource['access']): Promise<Archive> {
    const { layers, choice } = this;
    const within = layers.wrappers.map(({ member }) => (member ? `${member}/` : '')).join('');
    const search = {
      folder,
      access,
      within,
      createDecoder: layers.context.createDecoder,
      wanted: choice.member,
      notices: layers.notices,
    };
    const { path, member } = await (await members()).chooseMember(search, this.job);
    const storedName = member?.storedName === path ? undefined : member?.storedName;
    layers.add({ kind: folder.kind === 'zip' ? 'zip' : 'tar', member: path, storedName });
    choice.member = (member && choice.member?.slice(path.length + 1)) || undefined;
    if (!member) return this.openDirectory(subfolder(folder, path === '.' ? '' : `${path}/`));
    return this.open(layers.hold(await member.open()));
  }

  private async openText(source: ByteSource, head: Uint8Array): Promise<Archive> {
    const { layers } = this;
    const isRecovered = this.isInside('utf-16') || this.isInside('code-page');
    const recovered = isRecovered ? undefined : await recoverText(layers, source, head);
    if (recovered) return this.openText(recovered, await readAt(recovered, 0, HEAD));

    const { foreignKind, unknownKind } = await foreign();
    const { looksLikePlainSql, openPlain } = await plain();
    const refusal = foreignKind(head) ?? (looksLikePlainSql(head) ? undefined : unknownKind(head));
    if (refusal) throw (await layers.check(0, this.job))[0] ?? refusal;
    this.refuseMember();
    // Text that was re-encoded is UTF-8 now, whatever it declares.
    const context = isRecovered ? { ...layers.context, encoding: 'UTF8' } : layers.context;
    const { database, assumeComplete } = this.choice;
    return openPlain(source, context, { database, assumeComplete });
  }

  /** A choice that cannot apply is refused, or the user would get other rows than those asked for. */
  private checked(archive: Archive): Archive {
    this.refuseMember();
    const { database } = this.choice;
    if (database === undefined || database === archive.header.database) return archive;
    const candidates = [archive.header.database ?? ''];
    throw new DumpError('not-found', `The dump has no database "${database}".`, { candidates });
  }

  private refuseMember(): void {
    const { member } = this.choice;
    if (member !== undefined)
      throw new DumpError(
        'not-found',
        `There is no member "${member}": the dump is not a zip or tar of dumps.`,
      );
  }
}
