using LibGit2Sharp;
using NativeBundle;
using SkiaSharp;

internal static class Program
{
    private static void Main(string[] args)
    {
        if (args[0] == "draw")
        {
            Draw(args[1]);
        }
        else
        {
            Commit(args[1]);
        }
        IEnumerable<string> files = File.ReadLines("/proc/self/maps")
            .Where(line => line.Contains("/libSkiaSharp", StringComparison.Ordinal) || line.Contains("/libgit2", StringComparison.Ordinal))
            .Select(line => line[line.IndexOf('/', StringComparison.Ordinal)..]);
        Console.WriteLine(files.Distinct().Single());
    }

    private static void Draw(string file)
    {
        Bundle.Open(typeof(Program).Assembly, "skia").Attach(typeof(SKBitmap).Assembly);

        using var bitmap = new SKBitmap(32, 32);
        using var canvas = new SKCanvas(bitmap);
        using var red = new SKPaint { Color = SKColors.Red };
        canvas.Clear(SKColors.White);
        canvas.DrawCircle(16, 16, 10, red);
        using SKData png = bitmap.Encode(SKEncodedImageFormat.Png, 100);
        File.WriteAllBytes(file, png.ToArray());

        using var decoded = SKBitmap.Decode(file);
        Console.WriteLine($"centre {decoded.GetPixel(16, 16)}, corner {decoded.GetPixel(0, 0)}");
    }

    // LibGit2Sharp sets a resolver of its own, so its bundle is attached as a fallback, with no code.
    private static void Commit(string folder)
    {
        using var repository = new Repository(Repository.Init(folder));
        File.WriteAllText(Path.Join(folder, "note.txt"), "from a bundle");
        Commands.Stage(repository, "note.txt");
        var author = new Signature("test", "test@example.invalid", DateTimeOffset.UnixEpoch);
        Console.WriteLine(repository.Commit("Add a note", author, author).Sha);
    }
}
