# From a manifest whose objects are in $folder, the list of frames that cpp/bare.cpp reads.
.variants[0].files[] as $file
| foreach $file.frames[] as $frame ({packed: 0, plain: 0};
    {packed: (.packed + $frame.packed_size), plain: (.plain + $frame.size)};
    ["\($folder)/\($file.object).zst", .packed - $frame.packed_size, $frame.packed_size,
     $file.name, .plain - $frame.size, $frame.size])
| map(tojson) | join(" ")
