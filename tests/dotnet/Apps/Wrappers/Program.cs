using Grpc.Core;
using LibGit2Sharp;
using NativeBundle;
using RocksDbSharp;
using SkiaSharp;

/// <summary>Does a wrapper's work in a file or folder, and then lists the mapped copies of its library.</summary>
internal static class Program
{
    private static void Main(string[] args)
    {
        Action<string> work = args[0] switch
        {
            "libSkiaSharp" => Draw,
            "libgit2" => Commit,
            "libgrpc" => Call,
            "librocksdb" => Store,
            _ => Brighten,
        };
        work(args[1]);
        IEnumerable<string> files = File.ReadLines("/proc/self/maps")
            .Where(line => line.Contains('/' + args[0], StringComparison.Ordinal))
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

    // Grpc.Core reads its library's path from a variable, which the bundle declares.
    private static void Call(string text)
    {
        var method = new Method<string, string>(MethodType.Unary, "Text", "Upper", Marshallers.StringMarshaller, Marshallers.StringMarshaller);
        var server = new Server { Ports = { new("127.0.0.1", ServerPort.PickUnused, ServerCredentials.Insecure) } };
        server.Services.Add(ServerServiceDefinition.CreateBuilder().AddMethod(method, (request, _) => Task.FromResult(request.ToUpperInvariant())).Build());
        server.Start();
        var channel = new Channel("127.0.0.1", server.Ports.Single().BoundPort, ChannelCredentials.Insecure, [new("grpc.enable_http_proxy", 0)]);
        Console.WriteLine(channel.CreateCallInvoker().BlockingUnaryCall(method, null, default, text));
        channel.ShutdownAsync().Wait();
        server.ShutdownAsync().Wait();
    }

    // RocksDB calls dlopen itself, which finds what is loaded.
    private static void Store(string folder)
    {
        Bundle.Open(typeof(Program).Assembly, "rocksdb").Load();

        using (RocksDb written = RocksDb.Open(new DbOptions().SetCreateIfMissing(), folder))
        {
            written.Put("key", "stored");
        }
        using RocksDb reopened = RocksDb.Open(new DbOptions(), folder);
        Console.WriteLine(reopened.Get("key"));
    }

    // NetVips has a resolver that sends its GLib imports to libvips.
    private static void Brighten(string file)
    {
        Bundle.Open(typeof(Program).Assembly, "vips").Attach(typeof(NetVips.Image).Assembly);

        (NetVips.Image.Black(8, 8) + 42).Cast(NetVips.Enums.BandFormat.Uchar).WriteToFile(file);
        Console.WriteLine(NetVips.Image.NewFromFile(file).Avg());
    }
}
