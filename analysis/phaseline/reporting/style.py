"""The look of the pages, on a screen and on paper."""

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2126; background: #fff;
       max-width: 72rem; margin: 0 auto; padding: 1.5rem 1.25rem 4rem; }
h1, h3, p, li, dd, pre { overflow-wrap: anywhere; }
h1 { font-size: 1.7rem; margin: 0 0 .4rem; }
h2 { font-size: 1.25rem; margin: 2rem 0 .8rem; border-bottom: 1px solid #d5dae0; }
h3 { font-size: .95rem; margin: 1.3rem 0 .3rem; }
header p { margin: .1rem 0; color: #4d5660; }
a, summary { color: #00609a; cursor: pointer; }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1.2rem; margin-top: .9rem; }
.badge { font-size: .9rem; color: #fff; background: #9c2f00; border-radius: .25rem;
         padding: .15rem .55rem; vertical-align: middle; print-color-adjust: exact; }
.warnings { color: #7d2600; background: #fdf1ea; border-left: 4px solid #9c2f00;
            margin: 0; padding: .6rem 1rem .6rem 1.8rem; }
.lines { white-space: pre-wrap; color: #4d5660; }
.sides { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr));
         gap: 0 2rem; }
figure { margin: 1rem 0; break-inside: avoid; }
figcaption { font-size: .85rem; color: #4d5660; }
img { max-width: 100%; }
.scroll { overflow: auto; }
.long { max-height: 80vh; }
table { border-collapse: collapse; font-size: .85rem; font-variant-numeric: tabular-nums; }
th, td { padding: .15rem .55rem; text-align: right; white-space: nowrap; }
th { position: sticky; top: 0; white-space: normal; background: #e9edf1; }
tbody tr:nth-child(even) { background: #f6f8fa; }
.label { text-align: left; }
details { margin: 1rem 0; }
pre { font-size: .82rem; background: #f6f8fa; padding: .8rem; white-space: pre-wrap; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1.2rem; font-size: .9rem; }
dt { color: #4d5660; }
dd { margin: 0; white-space: pre-wrap; }
@media print {
  nav { display: none; }
  .scroll { max-height: none; overflow: visible; }
  table { font-size: 7pt; }
  th, td { white-space: normal; padding: .1rem .3rem; }
  h2, h3 { break-after: avoid; }
}
"""
