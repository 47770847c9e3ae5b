// Preloaded into a measured Node process: on exit, writes what it used to descriptor 3.
const fs = process.getBuiltinModule('node:fs');

function procField(file, name) {
  return Number(
    new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(fs.readFileSync(`/proc/self/${file}`, 'utf8'))[1],
  );
}

if (process.getBuiltinModule('node:worker_threads').isMainThread) {
  process.on('exit', () => {
    // Linux carries maxRSS over from the parent process, so there it would show the harness's.
    const usage =
      process.platform === 'linux'
        ? { peakBytes: procField('status', 'VmHWM') * 1024, bytesRead: procField('io', 'rchar') }
        : { peakBytes: process.resourceUsage().maxRSS * 1024 };
    const { user, system } = process.cpuUsage();
    fs.writeSync(3, JSON.stringify({ ...usage, processorMs: (user + system) / 1000 }));
  });
}
