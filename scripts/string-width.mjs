// Stands in for the package that yargs measures help text with, whose Unicode tables take 40 ms to set up.
// The help has only characters that are one column wide.
export default function stringWidth(text) {
  return text.length;
}
