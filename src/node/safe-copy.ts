import { hash, randomBytes, scryptSync } from 'node:crypto';
import type { Archive } from '../core/archive/archive.ts';
import type { Dump } from '../core/archive/dump.ts';
import { DumpError } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import type { KeyedHash } from '../core/features/mask/masks.ts';
import { previewMasks, type Example } from '../core/features/mask/preview.ts';
import { parseRules, RuleError } from '../core/features/mask/rules.ts';
import { planCopy, SafeCopy } from '../core/features/mask/safe-copy.ts';
import type { ScriptOptions } from '../core/script/options.ts';
import { createArchiveFile } from './archive-file.ts';
import { deflateQuickly } from './encoders.ts';
import { statOf } from './file-stamp.ts';
import { checkTarget, windowsDevice, writeFileAtomically, type FileOptions } from './output.ts';

export { formatRules, suggestRules } from '../core/features/mask/suggest.ts';

export const SECRET_VARIABLE = 'DUMPSCOPE_MASK_SECRET';

export interface MaskOptions {
  /** The text of a rules file. */
  rules: string;
  /** Equal secrets give equal masks. Without one, a random one is used. */
  secret?: string;
  /** For the conditions of a subset. */
  timeZone?: string;
}

/**
 * SHA-256 after a key of one block, which is several times as fast here as HMAC. No whole digest is ever shown, so
 * none can be extended. scrypt makes guessing a weak secret from a known mask slow.
 */
function keyedHash(secret: string | undefined): KeyedHash {
  const key = (secret ? scryptSync(secret, 'dumpscope mask 1', 32) : randomBytes(32)).toString('hex');
  return (text) => hash('sha256', key + text);
}

/** With a secret of its own, for rules that the user has not seen as a file. */
export function preview(archive: Archive, rules: string, job: Job): Promise<Map<string, Example>> {
  return previewMasks(archive, parseRules(rules), keyedHash('preview'), job).catch((error: unknown) => {
    throw error instanceof RuleError ? new DumpError('usage', error.reason, error.details) : error;
  });
}

export async function checkRules(archive: Archive, rules: string, job: Job): Promise<void> {
  await archive.load(job);
  planCopy(archive, parseRules(rules));
}

export async function prepareSafeCopy(
  dump: Dump,
  { rules, secret, timeZone }: MaskOptions,
  job: Job,
): Promise<SafeCopy> {
  const copy = await SafeCopy.prepare(dump, parseRules(rules), { hash: keyedHash(secret), timeZone }, job);
  if (!secret) {
    const message = `No secret was given, so a random secret is used: another run will give other masks. ${SECRET_VARIABLE} sets one.`;
    job.onNotice?.({ code: 'random-secret', message });
  }
  return copy;
}

/** Writes SQL to a `.sql` name, a pipe or a device, and else a custom archive. A failure leaves no file. */
export async function writeSafeCopy(
  dump: Dump,
  source: string,
  target: string,
  options: MaskOptions & { script?: ScriptOptions } & Pick<FileOptions, 'overwrite' | 'onDraft'>,
  job: Job,
): Promise<SafeCopy> {
  const { overwrite, onDraft } = options;
  const file = { signal: job.signal, overwrite, onDraft, sources: [source] };
  const existing = statOf(target);
  const isStream = !!windowsDevice(target) || (!!existing && !existing.isFile() && !existing.isDirectory());
  if (!isStream) checkTarget(target, file);
  const copy = await prepareSafeCopy(dump, options, job);
  if (isStream) await copy.check(job);
  if (isStream || /\.sql$/i.test(target))
    await writeFileAtomically(target, copy.script(options.script ?? {}, job), file);
  else {
    await createArchiveFile(source, target, file, (output) =>
      copy.writeArchive({ ...output, encode: (_, raw) => deflateQuickly(raw) }, job),
    );
  }
  return copy;
}
