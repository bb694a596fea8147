-- A pandoc filter for `plab check`: every table of a document comes out as a pipe table.
-- Left alone, pandoc drops a table that has a merged cell, or a cell of two paragraphs.

local on_one_line = {
  LineBreak = pandoc.Space,
  SoftBreak = pandoc.Space,
  Note = function() return {} end,
}

local function flatten(row)
  for column, blocks in ipairs(row) do
    local inlines = pandoc.utils.blocks_to_inlines(blocks, {pandoc.Space()})
    row[column] = {pandoc.walk_block(pandoc.Plain(inlines), on_one_line)}
  end
end

local function is_empty(row)
  for _, blocks in ipairs(row) do
    if pandoc.utils.stringify(pandoc.Div(blocks)) ~= '' then return false end
  end
  return true
end

function Table(element)
  local simple = pandoc.utils.to_simple_table(element)
  local header, rows = simple.headers, simple.rows
  -- Few people mark a table's first row as its header.
  if is_empty(header) and #rows > 0 then header = table.remove(rows, 1) end
  flatten(header)
  for _, row in ipairs(rows) do flatten(row) end
  local plain = pandoc.SimpleTable({}, simple.aligns, simple.widths, header, rows)
  -- A caption may say which table it is, so it goes above. The rule keeps the next table apart.
  return {pandoc.Para(simple.caption), pandoc.utils.from_simple_table(plain),
          pandoc.HorizontalRule()}
end

-- A displayed equation would take lines of its own, and so end the row that it stands in.
function Math(element)
  return pandoc.Math('InlineMath', element.text)
end

-- Markdown that was pasted in as text would come out with its bars escaped. Editors make each of
-- its lines a paragraph or a <div>, or put a <br> after it, or keep it all in a <pre>.

local function lines_of(block)
  local lines = {{}}
  local bare = pandoc.walk_block(block, {Span = function(span) return span.content end})
  for _, inline in ipairs(bare.content) do
    if inline.t == 'LineBreak' then
      table.insert(lines, {})
    else
      table.insert(lines[#lines], inline)
    end
  end
  return lines
end

-- The text of a line that is a table's row or a heading; nil for any other.
local function as_markdown(line)
  local text = pandoc.utils.stringify(pandoc.Plain(line)):gsub('\u{A0}', ' '):gsub('^ +', '')
  if text:match('^|') or text:match('^#+ ') then return text end
end

-- Adds `blocks` to `items`, with a string in place of each line of Markdown.
local function add_items(items, blocks)
  for _, block in ipairs(blocks) do
    if block.t == 'Div' then
      add_items(items, block.content)
    elseif block.t == 'CodeBlock' and ('\n' .. block.text):match('\n%s*|') then
      table.insert(items, pandoc.RawBlock('markdown', block.text .. '\n'))
    elseif block.t == 'Para' or block.t == 'Plain' then
      for _, line in ipairs(lines_of(block)) do
        table.insert(items, as_markdown(line) or pandoc.Para(line))
      end
    else
      table.insert(items, block)
    end
  end
  return items
end

local function keep_pasted_markdown(document)
  local items, blocks, run = add_items({}, document.blocks), {}, {}
  local function end_run()
    if #run > 0 then
      table.insert(blocks, pandoc.RawBlock('markdown', table.concat(run, '\n') .. '\n'))
    end
    run = {}
  end
  for i, item in ipairs(items) do
    -- Word drops the empty line between two tables, so a header is known by the rule below it.
    local is_header = type(items[i + 1]) == 'string' and items[i + 1]:match('^[|: ]*%-[-|: ]*$')
    if type(item) ~= 'string' or is_header then end_run() end
    table.insert(type(item) == 'string' and run or blocks, item)
  end
  end_run()
  return pandoc.Pandoc(blocks, document.meta)
end

return {{Math = Math}, {Table = Table}, {Pandoc = keep_pasted_markdown}}
