// Command otelcol is the OpenTelemetry Collector with just the components that
// deploy/otelcol.yaml uses. The tests build it, since Debian has no package of it.
package main

import (
	"cmp"
	"log"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage"
	"github.com/open-telemetry/opentelemetry-collector-contrib/receiver/filelogreceiver"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/exporter/otlphttpexporter"
	"go.opentelemetry.io/collector/otelcol"
	"go.opentelemetry.io/collector/service/telemetry/otelconftelemetry"
)

func factories() (f otelcol.Factories, err error) {
	var errs [3]error
	f.Telemetry = otelconftelemetry.NewFactory()
	f.Receivers, errs[0] = otelcol.MakeFactoryMap(filelogreceiver.NewFactory())
	f.Exporters, errs[1] = otelcol.MakeFactoryMap(otlphttpexporter.NewFactory())
	f.Extensions, errs[2] = otelcol.MakeFactoryMap(filestorage.NewFactory())
	return f, cmp.Or(errs[:]...)
}

func main() {
	settings := otelcol.CollectorSettings{Factories: factories}
	settings.ConfigProviderSettings.ResolverSettings.ProviderFactories = []confmap.ProviderFactory{fileprovider.NewFactory(), envprovider.NewFactory()}
	if err := otelcol.NewCommand(settings).Execute(); err != nil {
		log.Fatal(err)
	}
}
