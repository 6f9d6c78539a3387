// Draws each workload's times as bars, each workload to its own scale.

const [LEFT, BARS, RIGHT, ROW, GAP] = [250, 380, 130, 18, 14];
const [OURS, THEIRS] = ['#1f6feb', '#9aa4af'];

export function chart(results) {
  const shapes = [];
  let y = GAP;
  for (const { title, times } of results) {
    const longest = Math.max(...times.map(({ seconds }) => seconds));
    shapes.push(`<text x="${LEFT - 12}" y="${y + 13}" text-anchor="end">${title.replaceAll('`', '')}</text>`);
    for (const [index, { name, seconds }] of times.entries()) {
      const width = Math.round((seconds / longest) * BARS);
      shapes.push(`<rect x="${LEFT}" y="${y}" width="${width}" height="${ROW - 2}" fill="${index ? THEIRS : OURS}"/>`);
      shapes.push(`<text x="${LEFT + width + 6}" y="${y + 13}">${seconds.toFixed(2)} s ${name}</text>`);
      y += ROW;
    }
    y += GAP;
  }
  const size = `width="${LEFT + BARS + RIGHT}" height="${y}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13" fill="#24292f">
<title>Wall time of mrstream and its peers; shorter is better</title>
<rect ${size} fill="#fff"/>
${shapes.join('\n')}
</svg>
`;
}
