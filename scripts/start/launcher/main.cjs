// A file named on the command line opens before extensions are registered, and so in the text editor.
// Opening it from an extension comes after.
const vscode = require('vscode');

exports.activate = async () => {
  const sample = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, 'bookshop.dump');
  await vscode.commands.executeCommand('vscode.open', sample, { preview: false });
};
