import type { Shell } from '../core/base/quoting.ts';

/** The shell that a command shown to the user will be pasted into. */
export const LOCAL_SHELL: Shell = process.platform === 'win32' ? 'powershell' : 'posix';
